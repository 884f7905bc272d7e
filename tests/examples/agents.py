#!/usr/bin/env python3
"""Usage: agents.py WEFT_AGENTS. Compares its means with those of the same rules, played on plain lists."""

import math
import random
import statistics
import subprocess
import sys


def schelling(rng):
    cells = [(x, y) for x in range(40) for y in range(40)]
    homes = rng.sample(cells, 1000)
    groups = {home: i % 2 for i, home in enumerate(homes)}
    for _ in range(20):
        happy = 0
        for i in rng.sample(range(1000), 1000):
            x, y = homes[i]
            if sum(groups.get((x + dx, y + dy)) == i % 2 for dx in (-1, 0, 1) for dy in (-1, 0, 1)) > 3:
                happy += 1
                continue
            while homes[i] in groups:
                homes[i] = rng.choice(cells)
            groups[homes[i]] = groups.pop((x, y))
    return {"happy": happy / 1000}


def flocking(rng):
    places = [complex(rng.uniform(0, 100), rng.uniform(0, 100)) for _ in range(200)]
    headings = [complex(math.cos(turn), math.sin(turn)) for turn in (rng.uniform(0, math.tau) for _ in places)]

    def seen_by(i):
        x, y = places[i].real - 50, places[i].imag - 50
        return [(j, to) for j, other in enumerate(places) if 45 <= (across := (other.real - x) % 100) <= 55 and j != i
                and abs(to := complex(across - 50, (other.imag - y) % 100 - 50)) <= 5]

    for _ in range(100):
        for i in rng.sample(range(200), 200):
            seen = seen_by(i)
            steer = sum(0.03 * to + 0.05 * headings[j] - (0.015 * to if abs(to) < 1 else 0) for j, to in seen)
            headings[i] += steer / max(len(seen), 1)
            headings[i] /= abs(headings[i])
            places[i] += headings[i]
    return {"neighbours": statistics.mean(len(seen_by(i)) for i in range(200))}


def wolfsheep(rng):
    cells = [(x, y) for x in range(25) for y in range(25)]
    grass = {cell: 0 if rng.random() < 0.5 else rng.randint(1, 20) for cell in cells}
    around = {(x, y): [(x + dx, y + dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)
                       if (dx or dy) and (x + dx, y + dy) in grass] for x, y in cells}
    sheep = [(rng.choice(cells), rng.randint(1, 10)) for _ in range(60)]
    wolves = [(rng.choice(cells), rng.randint(1, 26)) for _ in range(40)]

    def graze(cell):
        is_grown = grass[cell] == 0
        grass[cell] = grass[cell] or 20
        return 5 if is_grown else 0

    def hunt(cell):
        here = [one for one in sheep if one[0] == cell]
        if here:
            sheep.remove(rng.choice(here))
        return 13 if here else 0

    def live(animals, eat, least, fertility):
        after = []
        for cell, energy in rng.sample(animals, len(animals)):
            cell = rng.choice(around[cell])
            energy += eat(cell) - 1
            if energy >= least:
                after += [(cell, energy / 2)] * 2 if rng.random() < fertility else [(cell, energy)]
        return after

    for _ in range(100):
        sheep = live(sheep, graze, 1, 0.2)
        wolves = live(wolves, hunt, 0, 0.1)
        grass = {cell: max(wait - 1, 0) for cell, wait in grass.items()}
    return {"sheep": len(sheep), "wolves": len(wolves)}


def means(model, *arguments):
    line = subprocess.check_output([sys.argv[1], model, *arguments], text=True).splitlines()[-1]
    return {key: value for key, value in (pair.split("=") for pair in line.split()) if key != "ms_per_run"}


for play, runs in (schelling, 12), (flocking, 6), (wolfsheep, 40):
    ours = means(play.__name__, "--size", "small", "--runs", "100")
    plain = [play(random.Random(seed)) for seed in range(runs)]
    for key in plain[0]:
        values = [one[key] for one in plain]
        error = statistics.stdev(values) * math.sqrt(1 / runs + 1 / 100)
        print(key, ours[key], statistics.mean(values), error)
        assert abs(float(ours[key]) - statistics.mean(values)) < 4 * error

    large = [play.__name__, "--size", "large", "--runs", "2"]
    assert means(*large, "--threads", "1") == means(*large, "--threads", "4") != means(*large, "--seed", "2")

for bad in [], ["schelling", "--size", "huge"], ["schelling", "flocking"]:
    assert subprocess.run([sys.argv[1], *bad], capture_output=True, check=False).returncode != 0
