"""The machines whose programmes take more than a level or a thermostat.

The ranges cover measured traces of German, Swiss, British and Canadian machines, and go a little
beyond them. American kitchens run on 120 V, so their elements are weaker and stay on for longer.
"""

import numpy as np
from numpy.random import Generator

from nilmtk_attention_bitcn.data.simulator.stages import (
    Machine,
    Stages,
    between,
    cycling,
    in_turn,
    ramp,
    wandering,
)

HOUR = 3600


def fridge(rng: Generator, american: bool) -> Machine:
    """A run is some hours of cycles, each a surge that settles, and perhaps a defrost."""
    watts = between(rng, 95, 240) if american else between(rng, 45, 160)
    cooling = between(rng, 420, 2700)
    resting, idle = cooling * between(rng, 0.7, 3.5), rng.choice([0, 1, rng.uniform(2, 10)])
    surge, sag = rng.choice([0.3, rng.uniform(2, 10)]), between(rng, 0.03, 0.4)
    heater = rng.uniform(150, 520) if rng.random() < (0.9 if american else 0.35) else 0
    settling, spread = between(rng, 30, 300), between(rng, 0.04, 0.35)
    levels = [*(watts * (1 + np.array([surge, sag, sag / 2, sag / 5, 0, -sag / 6]))), idle]

    def run() -> Stages:
        count = max(2, round(6 * HOUR / (cooling + resting)))
        on = cooling * rng.lognormal(0, spread, count) * np.where(rng.random(count) < 0.07, 2.2, 1)
        defrosts = heater and rng.random() < 0.25
        on[0] *= 2.5 if defrosts else 1
        early = np.minimum(settling, on / 4)
        late, off = (on - 2 * early) / 2, resting * rng.lognormal(0, spread, count)
        seconds = np.column_stack(
            [rng.uniform(0.5, 2, count), early / 3, early * 2 / 3, early, late, late, off]
        )
        cycles = np.column_stack([np.tile(levels, count), seconds.ravel()])
        return (
            in_turn((heater, rng.uniform(500, 1500)), (idle, 300), cycles) if defrosts else cycles
        )

    return run


def kettle(rng: Generator, american: bool) -> Machine:
    european = rng.uniform(2450, 3100) if rng.random() < 0.6 else rng.uniform(1700, 2450)
    watts = rng.uniform(1100, 1500) if american else european
    joules = rng.uniform(200e3, 480e3)

    def run() -> Stages:
        seconds = np.clip(joules / watts * rng.lognormal(0, 0.35), 25, 480)
        boil = in_turn((watts * rng.normal(1, 0.012), seconds))
        if rng.random() < 0.15:  # Forgotten, and boiled again.
            return in_turn(boil, (0, between(rng, 60, 600)), (watts, rng.uniform(10, 45)))
        return boil

    return run


def microwave(rng: Generator, american: bool) -> Machine:
    """The magnetron weakens as it warms, and lower settings switch it on and off."""
    watts = rng.uniform(1250, 1950) if american else rng.uniform(1000, 1600)
    fan, cycle, sag = rng.uniform(30, 120), rng.uniform(15, 32), rng.uniform(0.04, 0.16)
    usual = between(rng, 45, 150)

    def run() -> Stages:
        parts = []
        for _ in range(rng.geometric(0.6)):
            seconds = np.clip(round(usual * rng.lognormal(0, 0.75), -1), 10, 900)
            if rng.random() < 0.15:
                duty = rng.uniform(0.3, 0.8)
                heating = cycling(
                    rng, (watts, cycle * duty), (fan, cycle * (1 - duty)), 2.5 * seconds, 0.01
                )
            else:
                heating = ramp(watts, watts * (1 - sag * seconds / (seconds + 300)), seconds, 4)
            parts += [(fan, 2), heating, (rng.choice([0, 25]), between(rng, 6, 200))]
        return in_turn(*parts[:-1])

    return run


def dish_washer(rng: Generator, american: bool) -> Machine:
    pump = between(rng, 70, 300) if american else between(rng, 30, 150)
    element = rng.uniform(520, 1100) if american else rng.triangular(1400, 2000, 2700)
    drain, heats = rng.uniform(15, 60) * (3 if american else 1), 1.35 if american else 1

    def wash(least: float, most: float) -> Stages:
        return wandering(rng, pump, between(rng, least, most), 0.08, 60)

    def heat(least: float, most: float) -> Stages:
        seconds, watts = rng.uniform(least, most) * heats, pump + element
        return ramp(watts, watts * rng.uniform(0.95, 1), seconds, 3)

    def change_water() -> Stages:
        return in_turn((drain, rng.uniform(25, 90)), (rng.uniform(2, 15), rng.uniform(30, 110)))

    def programme() -> Stages:
        parts = [change_water()]
        for _ in range(rng.binomial(2, 0.45)):
            parts += [
                *([heat(120, 450)] if rng.random() < 0.2 else []),
                wash(150, 800),
                change_water(),
            ]
        parts += [wash(30, 400), heat(400, 1500)]
        for _ in range(rng.poisson(0.5)):
            parts += [wash(120, 900), heat(90, 500)]
        parts += [wash(60, 1500) if american else wash(300, 4200), change_water()]
        for _ in range(rng.integers(0, 3)):
            parts += [
                wash(120, 600),
                *([heat(120, 400)] if rng.random() < 0.12 else []),
                change_water(),
            ]
        parts += [wash(30, 250), heat(450, 1400), wash(30, 400), change_water()]
        if american and rng.random() < 0.6:  # It dries with its element.
            drying = (element * rng.uniform(0.4, 1), between(rng, 150, 1500))
            return in_turn(
                *parts, cycling(rng, drying, (4, rng.uniform(30, 200)), rng.uniform(600, 1600))
            )
        return in_turn(*parts, (rng.uniform(1, 8), rng.uniform(200, 1500)), (drain, 40))

    programmes = [programme() for _ in range(rng.integers(1, 4))]

    def run() -> Stages:
        stages = programmes[rng.integers(len(programmes))]
        return stages * rng.normal(1, (0.008, 0.06), stages.shape)

    return run


def washing_machine(rng: Generator, american: bool) -> Machine:
    """An American one takes hot water from the tap, and may agitate without a pause."""
    agitates = american and rng.random() < 0.5
    motor = rng.uniform(350, 650) if agitates else between(rng, 70, 330)
    element, spin = rng.triangular(1450, 1950, 2500), max(rng.uniform(250, 650), motor)
    turn, rest, idle = between(rng, 7, 35), between(rng, 3, 18), rng.uniform(3, 20)
    pace = between(rng, 0.25, 0.7) if american else between(rng, 0.3, 1.5)

    def tumble(least: float, most: float, heating: float = 0) -> Stages:
        low = motor * 0.8 if agitates else idle
        stages = cycling(rng, (motor, turn), (low, rest), between(rng, least, most))
        stages[:, 0] = heating + stages[:, 0] * rng.uniform(0.6, 1.3, len(stages))
        return stages

    def spinning(top: float, least: float, most: float) -> Stages:
        seconds = rng.uniform(least, most)
        rising = in_turn(
            ramp(top / 4, top, seconds * 0.6), wandering(rng, top * 0.85, seconds * 0.4, 0.15, 20)
        )
        return in_turn((35, rng.uniform(30, 80)), rising, (idle, rng.uniform(30, 140)))

    def run() -> Stages:
        parts = [(20, rng.uniform(40, 200)), tumble(60, 700)]
        if not american and rng.random() < 0.92:
            parts.append(tumble(240, 1900, element))
            for _ in range(rng.poisson(0.9)):
                parts += [tumble(60, 800), tumble(40, 300, element)]
        parts.append(tumble(700 * pace, 3000 * pace))
        for _ in range(1 if agitates else rng.integers(1, 4)):
            parts += [spinning(spin * rng.uniform(0.4, 0.9), 60, 260), tumble(180, 550)]
        return in_turn(*parts, tumble(40, 250), spinning(spin, 200, 700), tumble(30, 120))

    return run


def tumble_dryer(rng: Generator, american: bool) -> Machine:
    drum = rng.uniform(120, 300)
    element = rng.uniform(4000, 5500) if american else rng.uniform(1400, 2900)
    has_heat_pump, heat, rest = (
        not american and rng.random() < 0.25,
        between(rng, 50, 600),
        between(rng, 20, 240),
    )

    def run() -> Stages:
        cooling = wandering(rng, drum, rng.uniform(200, 700), 0.05, 60)
        if has_heat_pump:
            return in_turn(
                ramp(element / 5, element / 3, 2400, 12),
                (element / 3, between(rng, 1500, 6000)),
                cooling,
            )
        holding = cycling(rng, (drum, rest), (drum + element, heat), between(rng, 400, 4000))
        return in_turn(
            wandering(rng, drum + element, between(rng, 200, 3000), 0.01, 60), holding, cooling
        )

    return run


def heat_pump(rng: Generator, american: bool) -> Machine:
    """A run is some hours of weather, which an inverter follows and any other meets by cycling."""
    watts = between(rng, 1100, 4000) if american else between(rng, 700, 2800)
    follows, cycle, start = rng.random() < 0.45, between(rng, 600, 7200), rng.uniform(0.6, 1.1)

    def run() -> Stages:
        need, seconds = rng.beta(1.5, 2), rng.uniform(3, 8) * HOUR
        if follows and need > 0.2:
            levels = watts * need * np.exp(np.cumsum(rng.normal(0, 0.04, int(seconds / 180))))
            return in_turn(
                np.column_stack([levels, np.full(len(levels), 180)]), (20, rng.uniform(120, 900))
            )
        spell = in_turn(ramp(watts * start, watts, cycle * need, 4), (20, cycle * (1 - need)))
        stages = np.tile(spell, (max(1, round(seconds / cycle)), 1))
        return stages * rng.normal(1, (0.02, 0.15), stages.shape).clip(0.3)

    return run


def water_heater(rng: Generator, american: bool) -> Machine:
    """Short runs make up for standing losses, and long ones for water that was drawn."""
    watts = rng.uniform(3400, 4900) if american else rng.uniform(2000, 3200)
    return lambda: in_turn(
        (watts, between(rng, 200, 600) if rng.random() < 0.55 else between(rng, 600, 5400))
    )


def car_charger(rng: Generator, american: bool) -> Machine:
    watts = rng.choice([1400, 3300, 6600, 7600, 9600] if american else [2300, 3600, 7200, 11_000])
    watts *= rng.uniform(0.95, 1.05)
    return lambda: in_turn(
        (watts, between(rng, 4, 35) * 3.6e6 / watts), ramp(watts, watts / 5, between(rng, 20, 1800))
    )
