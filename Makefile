# Each target first installs what it needs and the machine lacks. CMake does the building.
JOBS ?= $(shell nproc)
# A unity build reads the libraries' headers once for several files, which shortens a build from nothing.
GENERATOR = $(if $(shell command -v ninja),-G Ninja)
FIRST_TIME = $(if $(wildcard build/CMakeCache.txt),,-DCMAKE_UNITY_BUILD=ON $(GENERATOR))
MAKEFLAGS += --no-print-directory

configure = scripts/setup $(1) && cmake -S . -B build $(FIRST_TIME) --log-level=WARNING $(2)
build = cmake --build build --parallel $(JOBS)

.PHONY: all demo package test test-gpu test-python test-install test-asan test-tsan fuzz lint benchmark clean
.NOTPARALLEL:

all:
	@$(call configure,build)
	$(build) --target product

demo: all
	build/bin/warpwhy run studies/stencil/stencil.cu -- --size 2048 --steps 1

# One build makes the .deb, the tarball and the wheel, which go to dist/.
# auditwheel gives the wheel its manylinux tag. It may change no binary, so it fails if one needs a library that is
# neither in that policy nor ours. Some of ours have the names of NVIDIA's, which it must not bring in.
package:
	@scripts/setup package
	@cmake -S . -B build-package -C packaging/settings.cmake $(GENERATOR) --log-level=WARNING
	cmake --build build-package --parallel $(JOBS) --target product
	cpack --config build-package/CPackConfig.cmake -B build-package -D CPACK_OUTPUT_FILE_PREFIX="$(CURDIR)/dist"
	@rm -rf build-package/wheel
	scripts/tool pip wheel --quiet --no-deps --no-build-isolation --config-settings build-dir=build-package \
		-w build-package/wheel .
	scripts/tool auditwheel repair --patcher none -w build-package/wheel/checked build-package/wheel/*.whl \
		$$(find build-package/lib/warpwhy -name '*.so*' -printf '--exclude %f ')
	cp build-package/wheel/checked/*.whl dist

test:
	@$(call configure,test,-DWARPWHY_TESTS=ON)
	$(build)
	ctest --test-dir build --parallel $(JOBS) --output-on-failure --no-tests=error

test-gpu: all
	@scripts/setup test
	scripts/tool pytest tests/end_to_end/test_on_gpu.py tests/end_to_end/test_tracing.py tests/end_to_end/test_driver.py

test-python: all
	@scripts/setup test-python
	scripts/tool pytest tests/end_to_end/test_python.py tests/end_to_end/test_python_stacks.py

test-install:
	@scripts/setup test-install
	JOBS=$(JOBS) scripts/tool pytest tests/install

test-asan test-tsan fuzz:
	JOBS=$(JOBS) scripts/sanitized $@

# `make lint FOLDERS="src/sim tests/sim"` checks only those.
lint:
	@$(call configure,lint,-DWARPWHY_TESTS=ON)
	scripts/lint.py $(FOLDERS)

benchmark: all
	@scripts/setup benchmark
	benchmarks/run.py
	benchmarks/check_memory.py
	benchmarks/growth.py
	benchmarks/studies.py
	benchmarks/tracing.py
	benchmarks/gains.py

clean:
	rm -rf dist build build-package build-asan build-tsan build-fuzz
