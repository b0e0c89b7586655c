#!/usr/bin/env bash
# Every benchmark with its error, on the native CPU path and on the GPU if there is one.
#
# Usage: benches/all.sh [DEVICE...]
set -euo pipefail
cd "$(dirname "$0")/.."

cargo bench --locked --no-run
if (($# == 0)); then
    set -- cpu
    cargo run --locked --release --quiet -- devices --json | grep -q '"auto":"cpu"' || set -- auto cpu
fi

failed=()
for device; do
    for file in benches/*.rs; do
        name=$(basename "$file" .rs)
        # Reading files needs no device.
        [[ $name == load ]] && continue
        echo "== $name on $device"
        cargo bench --locked --quiet --bench "$name" -- "$device" || failed+=("$name on $device")
    done
done
echo "== load"
cargo bench --locked --quiet --bench load || failed+=(load)

if ((${#failed[@]})); then
    printf 'failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
