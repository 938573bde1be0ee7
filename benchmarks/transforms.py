"""Gradients of formulas, one call at a time."""

import jax
import jax.numpy as jnp
import torch
from harness import at_most, best, duration, faster, heading, repeated, same
from peers import rosenbrock

import tinygrad_lite
from tinygrad_lite import Value, jit, value_and_grad

jax.config.update("jax_enable_x64", True)


def formula(library):
    return lambda x: library.log(x[0]) + x[0] * x[1] - library.sin(x[1])


def per_call(jobs, count):
    same(*[float(job()[1][0]) for job in jobs.values()])
    times = best(*[repeated(job, count) for job in jobs.values()])
    return {name: time / count for name, time in zip(jobs, times, strict=True)}


def main():
    heading("Gradients of formulas")
    x = [2.0, 5.0]
    leaves = [torch.tensor(v, dtype=torch.float64, requires_grad=True) for v in x]
    ours, in_jax = value_and_grad(formula(tinygrad_lite)), jax.value_and_grad(formula(jnp))
    jobs = {
        "ours": lambda: ours(x),
        "PyTorch": lambda: (y := formula(torch)(leaves), torch.autograd.grad(y, leaves)),
        "JAX": lambda: in_jax(x),
    }
    times = per_call(jobs, 50)
    faster("`value_and_grad` of `log(a) + a*b - sin(b)`", times.pop("ours"), times, 2)

    x = [i / 10 for i in range(10)]
    on_device, ours = jnp.array(x), jit(value_and_grad(rosenbrock))
    in_jax = jax.jit(
        jax.value_and_grad(lambda x: jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))
    )
    jobs = {
        "ours": lambda: ours(x),
        "jitted JAX": lambda: ((y := in_jax(on_device))[0], y[1].block_until_ready()),
    }
    times = per_call(jobs, 1000)
    faster("`jit(value_and_grad(f))`, Rosenbrock of 10", times.pop("ours"), times, 3)

    for n in (10, 100_000):
        x = [i / n for i in range(n)]
        forward, both = best(
            lambda x=x: rosenbrock([Value(v) for v in x]), lambda x=x: value_and_grad(rosenbrock)(x)
        )
        at_most(
            f"gradient of Rosenbrock of {n:,}",
            duration(both),
            f"forward {duration(forward)}",
            both / forward,
            4,
        )
