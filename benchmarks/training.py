"""Fits a `recall.network.Network` by gradient descent."""

from typing import NamedTuple

import numpy as np


class Example(NamedTuple):
    """One question's candidates."""

    signals: dict
    is_evidence: np.ndarray
    weight: float = 1.0
    rivals: tuple = ()
    """For `through_links`: each link's target, and every candidate's score and label."""


def listwise(scores, example):
    """The gradient of a softmax loss in which two pieces of evidence do not compete with each other."""
    weights, is_evidence = np.exp(scores - scores.max()), example.is_evidence
    right = np.maximum(weights[is_evidence], 1e-30)
    rest = weights[~is_evidence].sum()
    gradient = weights * (1 / (right + rest)).sum()
    gradient[is_evidence] = -rest / (right + rest)
    return gradient / len(right)


def through_links(scores, example):
    """The same loss, where each score is a link that adds to its target's share."""
    targets, before, is_evidence = example.rivals
    totals = before.copy()
    np.logaddexp.at(totals, targets, scores)
    return listwise(totals, Example({}, is_evidence))[targets] * np.exp(scores - totals[targets])


def pointwise(scores, example):
    """The gradient of the logistic loss."""
    return 1 / (1 + np.exp(-scores.clip(-30, 30))) - example.is_evidence


def fit(examples, loss, *, rising=lambda name: False, hidden=12, decay=1e-3, steps=1_200, batch=48, seeds=1, start=0.0):
    """The mean of `seeds` networks, as one. A higher value of a `rising` signal never lowers the score."""
    names = sorted({name for example in examples for name in example.signals})
    matrices = [_matrix(example, names) for example in examples]
    everything = np.concatenate(matrices[:: max(1, len(matrices) // 2_000)])
    # Scaled by their size where present, so that rare signals are not blown up.
    scale = np.sqrt((everything**2).sum(axis=0) / np.maximum(np.count_nonzero(everything, axis=0), 1)).clip(0.05)
    centre = everything.mean(axis=0)
    matrices = [(matrix - centre) / scale for matrix in matrices]
    is_rising = np.array([rising(name) for name in names])
    fits = [
        _descend(examples, matrices, loss, is_rising, hidden, decay, steps, batch, seed, start) for seed in range(seeds)
    ]
    weights = np.hstack([np.mean([own[:, :1] for own, _, _ in fits], axis=0), *(own[:, 1:] for own, _, _ in fits)])
    bias = np.hstack([np.mean([own[0] for _, own, _ in fits]), *(own[1:] for _, own, _ in fits)])
    weights = weights / scale[:, None]

    def rounded(values):
        return [round(float(value), 3) for value in values]

    return {
        "signals": dict(zip(names, map(rounded, weights), strict=True)),
        "bias": rounded(bias - centre @ weights),
        "output": rounded(np.hstack([own for _, _, own in fits]) / seeds),
    }


def _matrix(example, names):
    matrix = np.zeros((len(example.is_evidence), len(names)), np.float32)
    for column, name in enumerate(names):
        matrix[:, column] = example.signals.get(name, 0)
    return matrix


def _descend(examples, matrices, loss, is_rising, hidden, decay, steps, batch, seed, start):
    dice = np.random.default_rng(seed)
    weights = dice.normal(0, 0.3, (len(is_rising), hidden + 1)).astype(np.float32)
    weights[:, 0] = 0
    parameters = [weights, np.r_[start, np.zeros(hidden)].astype(np.float32), np.full(hidden, 0.5, np.float32)]
    moments = [[np.zeros_like(part), np.zeros_like(part)] for part in parameters]
    chances = np.array([example.weight for example in examples])
    draws = dice.choice(len(examples), (steps, batch), p=chances / chances.sum())
    for step, chosen in enumerate(draws, 1):
        weights, bias, output = parameters
        values = np.concatenate([matrices[number] for number in chosen])
        sums = values @ weights + bias
        units = np.tanh(sums[:, 1:])
        ends = np.cumsum([len(matrices[number]) for number in chosen])
        scores = zip(np.split(sums[:, 0] + units @ output, ends[:-1]), chosen, strict=True)
        error = np.concatenate([loss(own, examples[number]) for own, number in scores])
        error = (error / batch).astype(np.float32)
        back = np.column_stack([error, error[:, None] * output * (1 - units**2)])
        gradients = [values.T @ back + decay * weights, back.sum(axis=0), error @ units + decay * output]
        rate = 0.04 * (1 - step / (steps + 1))
        for part, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):  # Adam
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= rate * (mean / (1 - 0.9**step)) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        weights[is_rising] = weights[is_rising].clip(0)
        output.clip(0, out=output)
    return parameters
