"""Which of the driver's attributes each field of `warpwhy device` must equal, by their numbers in cuda.h."""

PARAMETERS = {
    "major": 75,
    "minor": 76,
    "sm_count": 16,
    "memory_bus_bits": 37,
    "l2_bytes": 38,
    "persisting_l2_bytes": 108,
    "copy_engines": 40,
    "ecc": 32,
    "threads_per_block": 1,
    "threads_per_sm": 39,
    "blocks_per_sm": 106,
    "registers_per_block": 12,
    "registers_per_sm": 82,
    "shared_bytes_per_block": 8,
    "shared_bytes_per_block_optin": 97,
    "shared_bytes_per_sm": 81,
    "shared_bytes_reserved_per_block": 111,
    "constant_memory_bytes": 9,
}
SIZES = {
    "texture_1d": [21],
    "texture_2d": [22, 23],
    "texture_3d": [24, 25, 26],
    "layered_texture_1d": [42, 43],
    "layered_texture_2d": [27, 28, 29],
    "texture_alignment_bytes": [14],
    "largest_pitch_bytes": [11],
}
FLAGS = {
    "surfaces_need_alignment": 30,
    "concurrent_kernels": 31,
    "integrated": 18,
    "maps_host_memory": 19,
    "unified_addressing": 41,
    "managed_memory": 83,
    "compute_preemption": 90,
    "cooperative_launch": 95,
    "multi_device_launch": 96,
    "kernel_time_limit": 17,
}


def values_of(gpu):
    return {name: entry["value"] for name, entry in gpu["parameters"].items()}


def assert_agrees_with_driver(gpu, attribute):
    expected = {name: attribute(number) for name, number in PARAMETERS.items()}
    expected["clock_mhz"] = attribute(13) / 1000
    expected["memory_clock_mhz"] = attribute(36) / 1000
    expected["largest_block"] = [attribute(number) for number in (2, 3, 4)]
    expected["largest_grid"] = [attribute(number) for number in (5, 6, 7)]
    assert {name: gpu["parameters"][name] for name in expected} == {
        name: {"value": value, "source": "the driver"} for name, value in expected.items()
    }

    features = {name: " x ".join(str(attribute(number)) for number in numbers) for name, numbers in SIZES.items()}
    features |= {name: "yes" if attribute(number) else "no" for name, number in FLAGS.items()}
    features["pci"] = f"{attribute(50)} / {attribute(33)} / {attribute(34)}"
    features["compute_mode"] = {0: "default", 2: "prohibited", 3: "exclusive process"}[attribute(20)]
    assert {name: gpu["features"][name] for name in features} == features
