"""What homes own, and how they use it."""

from dataclasses import dataclass

from nilmtk_attention_bitcn.data.simulator import machines
from nilmtk_attention_bitcn.data.simulator.stages import Maker, by_region, steady, thermostat

# How likely a run is to start in each hour of the day, in proportion.
AWAKE = (1, 0.4, 0.2, 0.2, 0.3, 1, 4, 8, 9, 7, 5, 5, 6, 6, 5, 5, 7, 9, 10, 9, 8, 7, 5, 2)
MEALS = (0, 0, 0, 0, 0, 0.3, 2, 4, 4, 2, 1, 2, 5, 4, 1, 1, 4, 10, 12, 8, 3, 1, 0.5, 0)
NIGHT = (8, 5, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 5, 6, 5, 4, 4, 6, 8)


@dataclass(frozen=True)
class Kind:
    name: str
    maker: Maker
    daily: float
    """Runs a day in a usual home. With 0, each run follows the one before."""
    owned: tuple[float, float]
    """The shares of European and of American homes that have one."""
    hours: tuple[float, ...] = AWAKE
    reactive: float = 0
    """How many of its watts are a motor's or a transformer's, which draw reactive power too."""


_oven = by_region(
    thermostat((1700, 3200), (240, 900), (30, 180), (60, 400), (700, 6000), (0, 80)),
    thermostat((2400, 4400), (240, 800), (25, 160), (70, 400), (700, 6000), (0, 60)),
)
_hob = thermostat((800, 2400), (50, 500), (4, 40), (8, 70), (240, 2700))
_toaster = by_region(steady((650, 1900), (90, 220)), steady((750, 1550), (110, 330)))
_furnace_fan = thermostat((250, 750), (300, 1200), (240, 900), (400, 2000), (4000, 30_000))
_boiler_pump = thermostat((50, 160), (600, 2400), (200, 1500), (60, 900), (3000, 16_000), (0, 15))
_cooling = thermostat((500, 3600), (600, 3000), (400, 1800), (400, 2400), (7000, 40_000), (0, 200))

KINDS = (
    Kind("fridge", machines.fridge, 0, (1, 1), reactive=250),
    Kind("dish washer", machines.dish_washer, 0.8, (0.7, 0.8), reactive=200),
    Kind("washing machine", machines.washing_machine, 0.8, (0.92, 0.85), reactive=400),
    Kind("microwave", machines.microwave, 3, (0.8, 0.95), MEALS, reactive=900),
    Kind("kettle", machines.kettle, 4, (0.9, 0.08)),
    Kind("freezer", machines.fridge, 0, (0.3, 0.15), reactive=250),
    Kind("tumble dryer", machines.tumble_dryer, 0.5, (0.45, 0.7), reactive=250),
    Kind("oven", _oven, 0.6, (0.8, 0.6), MEALS),
    *[Kind("hob", _hob, 0.7, (0.4, 0.5), MEALS)] * 2,
    Kind("electric shower", steady((6800, 10_500), (220, 600)), 1.3, (0.35, 0)),
    Kind("water heater", machines.water_heater, 4, (0.15, 0.4)),
    Kind("heat pump", machines.heat_pump, 0, (0.07, 0.25), reactive=1500),
    Kind("air conditioner", _cooling, 1, (0.04, 0.3), reactive=1500),
    Kind("car charger", machines.car_charger, 0.4, (0.1, 0.1), NIGHT),
    Kind("toaster", _toaster, 0.8, (0.8, 0.75), MEALS),
    Kind(
        "grill",
        thermostat((900, 2400), (120, 800), (40, 400), (20, 150), (60, 1200)),
        0.3,
        (0.5, 0.5),
        MEALS,
    ),
    Kind(
        "coffee maker",
        thermostat((750, 1600), (25, 400), (4, 30), (25, 240), (60, 2400)),
        1.3,
        (0.35, 0.5),
    ),
    Kind(
        "clothes iron",
        thermostat((1000, 2400), (30, 100), (8, 35), (30, 150), (400, 3000)),
        0.2,
        (0.7, 0.5),
    ),
    Kind(
        "vacuum cleaner",
        thermostat((500, 1900), (60, 400), (40, 400), (10, 150), (60, 1200)),
        0.3,
        (0.85, 0.8),
        reactive=500,
    ),
    Kind("hair dryer", steady((800, 2000), (90, 420), (0.005, 0.3)), 0.5, (0.6, 0.6)),
    Kind(
        "space heater",
        thermostat((600, 2400), (300, 2400), (60, 900), (60, 900), (900, 14_000)),
        0.6,
        (0.25, 0.25),
    ),
    Kind("boiler", by_region(_boiler_pump, _furnace_fan), 2, (0.7, 0.5), reactive=500),
    Kind(
        "pump",
        thermostat((30, 900), (30, 600), (20, 600), (200, 2400), (20_000, 80_000)),
        0.7,
        (0.12, 0.25),
        reactive=600,
    ),
    Kind("pot", steady((900, 2800), (400, 2700), (0.003, 0.2)), 0.5, (0.5, 0.5), MEALS),
    *[Kind("light", steady((8, 320), (100, 10_000)), 2.5, (0.8, 0.9))] * 7,
    *[
        Kind(
            "screen", steady((25, 300), (1500, 18_000), (0.02, 0.45)), 1.2, (0.7, 0.7), reactive=150
        )
    ]
    * 3,
    *[Kind("other", steady((80, 3200), (8, 2000), (0.003, 0.3)), 0.6, (0.5, 0.5), reactive=300)]
    * 3,
)
