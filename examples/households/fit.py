#!/usr/bin/env python3
"""Fits the transmission rate of the model in households.cpp to an epidemic curve, and plots both as fit.png.

Usage: fit.py [PEOPLE.csv]. The file has the columns "household" and "age".
"""

import concurrent.futures
import os
import pathlib
import sys

import matplotlib.pyplot as plt
import numpy as np
import numpy.typing as npt
import pandas
import scipy.optimize

import households

DAYS = 60
FIRST_CASES = 40
TRUE_RATE = 0.35

Curve = npt.NDArray[np.float64]

people = pandas.read_csv(sys.argv[1] if len(sys.argv) > 1 else pathlib.Path(__file__).with_name("people.csv"))

# The row numbers of each two who share a household.
rows = people[["household"]].reset_index()
housemates = rows.merge(rows, on="household").query("index_x < index_y")[["index_x", "index_y"]].to_numpy()


def simulate(transmission: float, seed: int) -> Curve:
    """The number of people who are infected on each day."""
    world, day = households.make(seed)
    everyone = world.spawn("exposure", person=people[["household", "age"]], health={"state": "susceptible"})
    world.link("lives_with", everyone[housemates])
    world.attach(np.random.default_rng(seed).choice(everyone, FIRST_CASES, replace=False), health={"state": "infected"})
    world.set_resource("rates", transmission=transmission)
    day.run(frames=DAYS)
    return np.array(world.resource("curve")["infected"], float)


def mean_curve(transmission: float, seeds: range) -> Curve:
    """Threads use all cores here, since a schedule runs without the GIL."""
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        mean: Curve = np.mean(list(pool.map(lambda seed: simulate(transmission, seed), seeds)), axis=0)
    return mean


# Put your own data here. This curve is made from a known rate, with seeds that the fit does not use.
observed = mean_curve(TRUE_RATE, range(1000, 1016))

# Each rate gets the same seeds, so that the error is a smooth function of it.
seeds = range(16)
fit = scipy.optimize.minimize_scalar(lambda rate: np.sum((mean_curve(rate, seeds) - observed) ** 2),
                                     bounds=(0.05, 1), method="bounded", options={"xatol": 0.002})
print(f"true={TRUE_RATE} fitted={fit.x:.3f} simulations={fit.nfev * len(seeds)}")

plt.plot(observed, "o", label="observed")
plt.plot(mean_curve(fit.x, seeds), label=f"fitted, with a rate of {fit.x:.3f}")
plt.xlabel("day")
plt.ylabel("people who are infected")
plt.legend()
plt.savefig("fit.png")
