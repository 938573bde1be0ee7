import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest
from helpers import XOR, close

from tinygrad_lite.models import MLP, ring_data, sweep, train, train_network


@pytest.mark.parametrize(("hidden", "stuck"), [(2, 37), (3, 6)])
def test_the_start_decides_the_minimum(hidden, stuck):
    result = sweep(*XOR, hidden=hidden, seeds=range(100), lr=0.5, epochs=2000)
    assert result.losses == [train_network(*XOR, hidden, seed, 0.5, 2000)[0] for seed in range(100)]
    assert sum(m.count for m in result.minima if m.loss > 0.1) == stuck
    assert sorted(seed for m in result.minima for seed in m.seeds) == list(range(100))


def test_minima_with_one_loss_are_told_apart_by_their_rows():
    minima = {m.seed: m for m in sweep(*XOR, hidden=2).minima}
    assert (minima[0].wrong, minima[7].wrong, minima[18].wrong) == ([], [1, 3], [2, 3])
    assert minima[7].loss == close(0.3481144860, 1e-9)


def test_mini_batches_are_shuffled_afresh_for_each_seed():
    data, seeds = ring_data(30, 0), [5, -2, 9] * 20
    expected = [train(MLP(2, 3, seed), *data, epochs=9, batch_size=4).loss for seed in seeds]
    assert sweep(*data, seeds=seeds, epochs=9, batch_size=4).losses == expected


def test_a_seed_that_diverges_loses_no_others():
    X, Y = ring_data(5, 0)
    result = sweep(X, Y, hidden=2, seeds=range(20), lr=1e308, epochs=20)
    assert 0 < len(result.diverged) < 20 and "diverged" in str(result)
    assert [seed for seed, loss in enumerate(result.losses) if math.isnan(loss)] == result.diverged


@pytest.mark.parametrize("seeds", [100, [], [1.5], range(10**12)])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises((TypeError, ValueError), match="seeds"):
        sweep(*XOR, seeds=seeds)


def test_it_runs_on_processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        result = sweep(*XOR, seeds=range(5), engine="python", executor=pool)
    assert result.losses == close(sweep(*XOR, seeds=range(5)).losses, 1e-9)


def test_it_runs_on_a_dask_cluster():
    from distributed import Client, LocalCluster

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        result = sweep(*XOR, hidden=2, executor=client.get_executor())
    assert result.losses == sweep(*XOR, hidden=2).losses


def test_runs_with_the_same_wrong_rows_are_told_apart_by_their_loss():
    result = sweep([[-1], [1]], [0, 1], hidden=1, seeds=range(30), epochs=6)
    losses = dict(zip(result.seeds, result.losses, strict=True))
    spans = [[losses[seed] for seed in m.seeds] for m in result.minima if not m.wrong]
    assert len(spans) > 1 and all(max(s) - min(s) <= max(0.02, 0.1 * min(s)) for s in spans)
