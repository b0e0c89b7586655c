#!/usr/bin/env bash
# Every check: lints, docs, the last release's programs, the tests on the CPU and on OpenCL, the
# manual's commands, a Slurm cluster, the kernels under Oclgrind and under Intel's and AMD's compilers,
# the Python package, and a machine without OpenCL. What is missing is installed, from Debian's or
# Ubuntu's packages and PyPI.
#
# Usage: tests/all.sh [STEP...], where a step is lint, released, test, manual, cluster, oclgrind,
# compilers, python or bare. The default is all.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=${CARGO_TARGET_DIR:-$PWD/target}/checks
mkdir -p "$scratch"
# With the workspace, dependencies have the features that the wheel needs, and are compiled once.
everything=(--locked --workspace --features hdf5)
export HOLO_GEN_REQUIRE_XVFB=1

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")

install_packages() {
    local missing=() package
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    if ((${#missing[@]})); then
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" apt-get install -y -qq "${missing[@]}"
    fi
}

install_tools() {
    if command -v dpkg-query >/dev/null; then
        # The second line is for OpenCV, which slmsuite needs, and the third for a monitor.
        install_packages pocl-opencl-icd ocl-icd-libopencl1 oclgrind libhdf5-dev pkg-config python3-venv \
            libgl1 libglib2.0-bin \
            xvfb libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2
    else
        echo "Not a Debian system: PoCL, Oclgrind, HDF5, Xvfb and Python must be installed already." >&2
    fi
    cargo fmt --version >/dev/null || rustup component add rustfmt
    cargo clippy --version >/dev/null || rustup component add clippy

    # numpy, h5py, Pillow and gdstk read the files that the tests write.
    [[ -x $scratch/python/bin/pip ]] || python3 -m venv "$scratch/python"
    "$scratch/python/bin/pip" install -q --disable-pip-version-check numpy h5py pillow gdstk ruff mypy maturin
    export PATH=$scratch/python/bin:$PATH
}

step_lint() {
    cargo fmt --all --check
    cargo clippy "${everything[@]}" --all-targets -- -D warnings
    # What an application gets as it leaves features out.
    local features
    for features in "" runtime-opencl display files files,runtime-opencl cli default; do
        cargo clippy --locked --no-default-features --features "$features" -- -D warnings
    done
    RUSTDOCFLAGS="-D warnings" cargo doc "${everything[@]}" --no-deps
    ruff check --isolated benches docs/images tests
    ruff format --isolated --check --line-length 100 benches docs/images tests
    mypy --disallow-untyped-defs --ignore-missing-imports benches/peers docs/images tests/manual.py
    ruff check python
    ruff format --check python
}

# The last release's examples and benchmarks must compile against today's library. They are kept as
# an archive, since a checkout may have no history. At a release, renew it with
#   git archive -o tests/released/programs.tar.gz HEAD examples benches tests/{diffraction,formula}
step_released() {
    local package=$scratch/released
    rm -rf "$package"
    mkdir -p "$package"
    tar -xzf tests/released/programs.tar.gz -C "$package"
    ln -s "$PWD"/{Cargo.lock,README.md,build.rs,data,docs,kernels,python,src} "$package"
    # Without today's list of programs, cargo finds those of the archive.
    sed -E '/^\[\[(bench|example)\]\]/,/^$/d' Cargo.toml >"$package/Cargo.toml"
    cargo check "${everything[@]}" --examples --bench '*' --keep-going --quiet \
        --manifest-path "$package/Cargo.toml" --target-dir "$scratch/.."
}

step_test() {
    HOLO_GEN_REQUIRE_OPENCL=1 cargo test "${everything[@]}" --no-fail-fast
}

# The commands that the README, the docs and the help show, on a small panel.
step_manual() {
    cargo build "${everything[@]}" --bin holo-gen --example own_kernel
    python3 tests/manual.py "$scratch/../debug/holo-gen"
}

# A plate and a sequence on a Slurm cluster of two nodes, which runs as this user.
step_cluster() {
    install_packages slurmctld slurmd slurm-client munge procps
    cargo build "${everything[@]}" --bin holo-gen
    tests/cluster.sh "$scratch/../debug/holo-gen"
}

# Oclgrind's exit status says nothing of what it found, so any line in its log is a failure.
under_oclgrind() {
    local test=$1 failed=0 log=$scratch/oclgrind.log
    shift
    # A filter matches anywhere in a test's name.
    local filter=("$test::") target=(--test kernels)
    # A calibration, or many spots, are too long to simulate, so unit tests run their kernels.
    [[ $test == units ]] && target=(--lib) filter=(tests::both_back_ends)
    [[ $test == kernel ]] && filter+=(--skip every_kernel::)
    : >"$log"
    # It cannot be called from two threads at once.
    HOLO_GEN_REQUIRE_OPENCL=1 cargo test "${everything[@]}" "${target[@]}" \
        --config "target.'cfg(all())'.runner='oclgrind --data-races --uniform-writes --log $log $*'" \
        -- --test-threads=1 --nocapture "${filter[@]}" || failed=1
    if [[ -s $log ]]; then
        head -n 60 "$log" >&2
        echo "Oclgrind reported faults in the tests of $test" >&2
        return 1
    fi
    return $failed
}

step_oclgrind() {
    local output=$scratch/every_kernel.txt unused
    { under_oclgrind every_kernel --inst-counts && under_oclgrind units --inst-counts; } >"$output" ||
        { grep -A3 panicked "$output"; return 1; }
    grep '^test result' "$output"
    unused=$(comm -23 <(grep -oP 'built-in kernel: \K\w+' "$output" | sort -u) \
        <(grep -oP "Instructions executed for kernel '\K\w+" "$output" | sort -u))
    if [[ -n $unused ]]; then
        echo "tests/kernels/every_kernel.rs does not run:" "$unused" >&2
        return 1
    fi
    # A small device with no f64 takes other shapes of the same kernels.
    # The precompiled header would turn f64 on again.
    under_oclgrind every_kernel --max-wgsize 64 --local-mem-size 16384 \
        --disable-pch --build-options -cl-ext=-cl_khr_fp64
    under_oclgrind kernel
    under_oclgrind kernel_args
}

# Every program, as Intel's and AMD's GPUs are given it. The packages are Debian 12's.
step_compilers() {
    local intel=$scratch/intel libraries
    install_packages libigc1 libigdfcl1 libigdgmm12 clang-15 rocm-device-libs
    # It is only unpacked: installing it would add an OpenCL driver for every program.
    if [[ ! -x $intel/usr/bin/ocloc ]]; then
        mkdir -p "$intel"
        "${as_root[@]}" apt-get update -qq
        (cd "$intel" && apt-get download -qq intel-opencl-icd && dpkg -x intel-opencl-icd_*.deb .)
    fi
    libraries=$(dirname "$(dpkg -L rocm-device-libs | grep '/ocml.bc$')")
    PATH=$intel/usr/bin:$PATH LD_LIBRARY_PATH=$intel/usr/lib/x86_64-linux-gnu \
        HIP_DEVICE_LIB_PATH=$libraries \
        cargo test "${everything[@]}" --lib every_program_compiles -- --ignored
}

# The wheel, in an environment that has nothing else of this project. It is built like the tests,
# so as to share their compiled code.
step_python() {
    local fresh=$scratch/fresh wheels=$scratch/wheels
    rm -rf "$fresh" "$wheels"
    cargo build "${everything[@]}" --bin holo-gen
    MATURIN_PEP517_ARGS="--locked --profile dev --features hdf5,holo-gen/default" \
        pip wheel -q --disable-pip-version-check --no-build-isolation --no-deps -w "$wheels" ./python
    python3 -m venv "$fresh"
    "$fresh/bin/pip" install -q --disable-pip-version-check "$(echo "$wheels"/*-abi3-*.whl)[test]"
    (cd "$scratch" && "$fresh/bin/python" -m mypy.stubtest holo_gen)
    "$fresh/bin/mypy" --config-file python/pyproject.toml python/holo_gen python/examples python/benches
    HOLO_GEN_REQUIRE_OPENCL=1 HOLO_GEN_COMMAND=$scratch/../debug/holo-gen "$fresh/bin/pytest" -q python
}

# The README's command, and the tests of the commands, with no OpenCL driver and no HDF5.
step_bare() {
    mkdir -p "$scratch/no-drivers"
    local bare=(env -u HOLO_GEN_REQUIRE_OPENCL -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$scratch/no-drivers")
    "${bare[@]}" cargo run --locked -- points data/knot.ply -o "$scratch/knot.png" --preview "$scratch/seen.png"
    "${bare[@]}" cargo test --locked --test cli --test kernels --test process
}

install_tools
(($#)) || set -- lint released test manual cluster oclgrind compilers python bare
for step; do
    echo "== $step"
    "step_$step"
done
