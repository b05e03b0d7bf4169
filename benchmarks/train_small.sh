#!/bin/sh
# Trains SmolVLM-256M on the training questions of `multihop` and `charts`: SFT, and then RL.
# Usage: benchmarks/train_small.sh DATA WORK
set -eu
export SEECITE_MODEL=HuggingFaceTB/SmolVLM-256M-Instruct SEECITE_LIBRARY="$2/library"
multihop="$1/multihop/train.jsonl" charts="$1/charts/train.jsonl"

seecite index "$1/multihop/corpus" "$1/charts/corpus"
seecite synthesize "$multihop" "$charts" --from-labels --out "$2/trajectories.jsonl"
seecite train sft "$2/trajectories.jsonl" --epochs 2 --batch 4 --learning-rate 3e-4 --out "$2/sft"
seecite train full "$multihop" "$charts" --adapter "$2/sft" --steps 20 --batch 4 --group 4 --withhold 0.25 --out "$2/rl"
