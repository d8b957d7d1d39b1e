#!/usr/bin/env python3
"""Trains the integer weights of a full-integer .tflite model for a narrow rescale multiplier."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path

import torch
from torch import Tensor

from command_line import MAX_COUNT, OneLineParser, between, count, learning_rate, run_or_explain
from fine_tuning import Recipe, fine_tune
from int8_network import Network
from rescaler import REFERENCE, Arithmetic
from samples import read_labels, read_samples
from tflite_file import NUMPY_TYPES, TfliteFile
from user_files import InputError, check_output, write_array, write_atomically

MAX_BITS = 32


def parse_arguments() -> argparse.Namespace:
    parser = OneLineParser(description=__doc__)
    add = parser.add_argument
    add("model", type=Path, help="a full-integer .tflite file")
    add("--input", type=Path, required=True, metavar="X.npy", help="the samples")
    add("--labels", type=Path, metavar="Y.npy", help="the class of each sample")
    add("--bits", type=between(int, 1, MAX_BITS), required=True, help="of the multiplier")
    add("--mantissa", choices=("nearest", "truncate"), default="nearest", help="(%(default)s)")
    add("--rounding", choices=("half-up", "double"), default="half-up", help="(%(default)s)")
    add("-o", "--output", type=Path, metavar="OUT.tflite", help="train, and write the model here")
    add("--logits", type=Path, metavar="OUT.npy", help="write the logits, after any training")
    for flag, parse, meaning in (
        ("--epochs", count, "passes over the samples"),
        ("--batch", count, "samples a step"),
        ("--rate", learning_rate, "the first learning rate, for real weights"),
        ("--decay-epochs", count, "the rate falls tenfold after every so many epochs"),
        ("--momentum", between(float, 0, 0.999), "of SGD"),
        ("--smoothing", between(float, 0, 1), "of the labels"),
        ("--unfreeze-epochs", between(float, 0, MAX_COUNT), "until the first layer learns too"),
        ("--seed", between(int, 0, 2**63 - 1), "of the order of the samples"),
    ):
        default = getattr(Recipe, flag.removeprefix("--").replace("-", "_"))
        add(flag, type=parse, default=default, help=f"{meaning} ({default})")
    add("--threads", type=between(int, 1, 1024), default=1, help="for PyTorch (%(default)s)")
    options = parser.parse_args()
    if not options.output and not options.logits:
        parser.error("give -o to train, or --logits to run the forward pass alone")
    if options.output and not options.labels:
        parser.error("training needs --labels")
    return options


def top1(network: Network, arithmetic: Arithmetic, samples: Tensor, labels: Tensor) -> float:
    guesses = network.evaluate(samples, arithmetic).flatten(1).argmax(1)
    return float((guesses == labels).double().mean())


def train(
    network: Network, arithmetic: Arithmetic, samples: Tensor, labels: Tensor, recipe: Recipe
) -> None:
    before = top1(network, arithmetic, samples, labels)
    fine_tune(network, arithmetic, samples, labels, recipe)
    after = top1(network, arithmetic, samples, labels)
    print(f"top-1 on the training samples: {before:.1%} before, {after:.1%} after")
    if after < before:
        print("warning: training lost accuracy; try a lower --rate", file=sys.stderr)


def run(options: argparse.Namespace) -> None:
    in_use = [path for path in (options.model, options.input, options.labels) if path]
    for output in filter(None, (options.output, options.logits)):
        check_output(output, in_use)
        in_use.append(output)
    torch.set_num_threads(options.threads)
    arithmetic = Arithmetic(options.bits, options.mantissa, options.rounding)
    file = TfliteFile(options.model)
    network = Network(file)
    samples = read_samples(options.input, network)

    labels = None
    if options.labels:
        classes = network.evaluate(samples[:1], REFERENCE).numel()
        if classes < 2:
            raise InputError(f"{options.model}: has one output value, so labels cannot be used")
        labels = read_labels(options.labels, len(samples), classes)
    if options.output:
        recipe = Recipe(**{field.name: getattr(options, field.name) for field in fields(Recipe)})
        train(network, arithmetic, samples, labels, recipe)
        write_atomically(options.output, file.with_constants(network.stored_constants()))
    elif labels is not None:
        print(f"top-1 {top1(network, arithmetic, samples, labels):.1%}")
    if options.logits:
        logits = network.evaluate(samples, arithmetic).numpy()
        write_array(options.logits, logits.astype(NUMPY_TYPES[network.logits.type_name]))


if __name__ == "__main__":
    run_or_explain(lambda: run(parse_arguments()))
