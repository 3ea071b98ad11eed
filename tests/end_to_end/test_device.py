"""`device`, `occupancy`, and `run` on other cards."""

import json
import subprocess

import pytest
from driver_fields import assert_agrees_with_driver, values_of
from harness import BUILD, ROOT, SUBJECTS, find_nvcc

FIXTURES = ROOT / "tests/gpu/fixtures"
DEVICE_QUERY = FIXTURES / "devicequery-rtx3060ti.txt"


def install_gpus(warpwhy, count):
    warpwhy.environment["LD_LIBRARY_PATH"] = str(BUILD / "tests/bench")
    warpwhy.environment["FAKE_GPU_ATTRIBUTES"] = str(FIXTURES / "h100-attributes.txt")
    warpwhy.environment["FAKE_GPU_COUNT"] = str(count)


def answer(warpwhy, *words):
    result = warpwhy(*words, "--json", warpwhy.saved_file)
    assert result.status == 0, result.stderr
    return " ".join(result.stdout.split()), result.saved


def test_describes_each_installed_gpu_as_its_driver_does(warpwhy):
    install_gpus(warpwhy, 2)
    text, saved = answer(warpwhy, "device")
    rows = map(str.split, (FIXTURES / "h100-attributes.txt").read_text().splitlines())
    assert_agrees_with_driver(saved["gpus"][0], {int(number): int(value) for number, value, _ in rows}.__getitem__)
    assert saved["installed"]
    assert [gpu["features"]["peer_access"] for gpu in saved["gpus"]] == ["1", "0"]
    assert "Device 1: NVIDIA H100 80GB HBM3" in text
    assert "FP32 66,908 GFLOP/s" in text
    assert "Memory bandwidth 3,352 GB/s" in text


def test_says_so_where_there_is_no_gpu(warpwhy):
    install_gpus(warpwhy, 0)
    result = warpwhy("device", "--json", "-")
    assert "the NVIDIA driver finds no GPU" in result.stderr
    assert json.loads(result.stdout)["installed"] is False
    warpwhy("bench").assert_refused("finds no GPU", "These work without one", "warpwhy run")


def test_bench_refuses_a_device_or_group_that_does_not_exist(warpwhy):
    install_gpus(warpwhy, 1)
    warpwhy("bench", "--device", 3).assert_refused("no device 3", "1 GPU")
    warpwhy("bench", "flops").assert_refused("no group 'flops'", "arithmetic")
    warpwhy("bench", "--save", "/no/such/folder/card.json").assert_refused("/no/such/folder")


def test_reads_device_query_and_marks_what_it_filled_in(warpwhy):
    text, saved = answer(warpwhy, "device", "--gpu", DEVICE_QUERY)
    assert "FP32 16,197 GFLOP/s FP64" in text
    assert "Memory bandwidth 448 GB/s Roofline ridge, FP32 36.1 FLOP a byte" in text
    assert "up to 48 warps" in text
    assert "Constant memory 64 KiB (65536 bytes) *" in text
    assert "* Filled in from compute capability 8.6" in text
    assert "WDDM" in text
    _, shipped = answer(warpwhy, "device", "--gpu", "RTX 3060 Ti")
    assert shipped["gpus"][0]["peaks"] == saved["gpus"][0]["peaks"]


def test_lists_every_shipped_card_and_shows_one_of_each_kind(warpwhy):
    text, saved = answer(warpwhy, "device", "--list")
    assert sorted(gpu["id"] for gpu in saved["gpus"]) == sorted(file.stem for file in ROOT.glob("gpus/*.json"))
    assert [gpu["id"] for gpu in saved["gpus"] if gpu["name"] not in text] == []
    for gpu in {(values_of(gpu)["major"], gpu["measured"]): gpu for gpu in saved["gpus"]}.values():
        page, shown = answer(warpwhy, "device", "--gpu", gpu["name"])
        assert values_of(shown["gpus"][0]) == values_of(gpu)
        assert ("measured on a real card" if gpu["measured"] else "taken from specifications") in page


def test_does_not_overwrite_the_gpu_file(warpwhy, tmp_path):
    card = tmp_path / "card.txt"
    card.write_bytes(DEVICE_QUERY.read_bytes())
    warpwhy("device", "--gpu", card, "--json", card).assert_refused("would overwrite")
    assert card.read_bytes() == DEVICE_QUERY.read_bytes()


def test_occupancy_names_the_limit_and_the_nearest_change(warpwhy):
    text, saved = answer(warpwhy, "occupancy", "--gpu", "h100", "--block", "32x8", "--registers", 66, "--shared", "8K")
    assert (saved["blocks_per_sm"], saved["warps_per_sm"], saved["limited_by"]) == (3, 24, ["registers"])
    assert (saved["improvements"][0]["registers"], saved["improvements"][0]["occupancy"]) == (64, 0.5)
    assert [point["block"] for point in saved["by_block_size"]] == list(range(32, 1025, 32))
    assert "Limited by registers" in text
    assert "50% at most 64 registers" in text
    assert "Occupancy against block size" in text


def test_occupancy_says_why_a_block_cannot_run(warpwhy):
    text, saved = answer(warpwhy, "occupancy", "--gpu", "gtx650", "--block", 2048, "--registers", 80)
    assert saved["occupancy"] == 0
    assert "at most 1,024 threads, and a thread can have at most 63 registers" in text


@pytest.mark.parametrize(
    ("option", "value"), [("--block", "0"), ("--block", "1,024"), ("--shared", "8M"), ("--registers", "-1")]
)
def test_occupancy_refuses_bad_numbers(warpwhy, option, value):
    warpwhy("occupancy", "--gpu", "t4", "--block", 64, f"{option}={value}").assert_refused(option, value)


@pytest.mark.parametrize("card", ["nvs4200m", "gtx650"])
def test_runs_on_old_cards_within_their_registers(warpwhy, card):
    result = warpwhy.run("--gpu", card, SUBJECTS / "many_registers.cu")
    assert result.status == 0, result.stderr
    assert 32 < result.saved["launches"][0]["metrics"]["registers_per_thread"] <= 63


def test_runs_on_a_card_from_device_query(warpwhy):
    result = warpwhy.run("--gpu", DEVICE_QUERY, SUBJECTS / "many_registers.cu")
    assert (result.status, result.stdout) == (0, "NVIDIA GeForce RTX 3060 Ti has 38 SMs\n"), result.stderr
    assert result.saved["launches"][0]["metrics"]["registers_per_thread"] > 63


def test_runs_on_the_card_that_nvidia_smi_names(warpwhy, tmp_path):
    card = tmp_path / "card.txt"
    card.write_text("GPU 0: Tesla V100-SXM2-32GB (UUID: GPU-0a1b)\n")
    result = warpwhy.run("--gpu", card, SUBJECTS / "many_registers.cu")
    assert (result.status, result.stdout) == (0, "Tesla V100-SXM2-32GB has 80 SMs\n"), result.stderr
    warpwhy("run", "--gpu", card, "--json", card, SUBJECTS / "many_registers.cu").assert_refused("would overwrite")


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("FAKE_GPU_DRIVER", "11080", "is for CUDA 11.8"), ("WARPWHY_CUPTI", "/no/such.so", "cannot be loaded")],
)
def test_simulates_the_installed_card_where_it_cannot_be_traced(warpwhy, tmp_path, variable, value, cause):
    install_gpus(warpwhy, 1)
    warpwhy.environment |= {"FAKE_GPU_NAME": "NVIDIA GH200 480GB", variable: value}
    program, baseline = SUBJECTS / "many_registers.cu", tmp_path / "baseline.json"
    for gate in (["--save-baseline", baseline], ["--baseline", baseline, "--max-slowdown", "1%"]):
        result = warpwhy.run(*gate, program)
        assert (result.status, result.stdout) == (0, "NVIDIA GH200 480GB has 132 SMs\n"), result.stderr
        assert (result.saved["backend"], result.saved["gpu"]["name"]) == ("sim", "NVIDIA GH200 480GB")
        assert cause in result.stderr
    warpwhy.run("--on", "gpu", program).assert_refused(cause)


def test_a_driver_for_cuda_12_gets_the_cupti_and_the_nvcc_of_cuda_12(warpwhy, tmp_path):
    install_gpus(warpwhy, 1)
    library = tmp_path / ".local/share/warpwhy/cuda/nvidia/cuda_cupti/lib/libcupti.so.12"
    library.parent.mkdir(parents=True)
    (tmp_path / "cupti.c").write_text("int cuptiGetVersion(unsigned* version) { *version = 22; return 0; }")
    subprocess.run(["gcc", "-shared", "-fPIC", tmp_path / "cupti.c", "-o", library], check=True)
    warpwhy.environment |= {"FAKE_GPU_DRIVER": "12040", "HOME": str(tmp_path), "WARPWHY_NVCC": find_nvcc()}
    assert warpwhy.run("true").saved["backend"] == "gpu"
    result = warpwhy.run(SUBJECTS / "many_registers.cu")
    assert (result.status, result.saved["backend"]) == (0, "sim")
    assert "only programs of CUDA 12, but no nvcc of CUDA 12 was found" in " ".join(result.stderr.split())
    launcher = BUILD / "lib/warpwhy/launcher"
    warpwhy.run("--on", "gpu", launcher).assert_refused("launcher was built with CUDA 13")


def test_says_why_the_oldest_cards_cannot_run(warpwhy):
    warpwhy.run("--gpu", "c1060", SUBJECTS / "many_registers.cu").assert_refused("Tesla C1060", "1.3", "2.0 or later")
