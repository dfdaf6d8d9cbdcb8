"""One house's watts, written as each meter, utility and program would write them."""

import zipfile

import numpy as np
import pandas as pd

SHARES = {"a": 0.5, "b": 0.3, "c": 0.2}


def random_house(seed, freq="min", days=2, zone="UTC"):
    """Whole days of a noisy base load and a few large ones, from a day that the seed picks."""
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2024-05-13") + pd.Timedelta(days=int(rng.integers(15)))
    rows = pd.Timedelta(days=days) // pd.tseries.frequencies.to_offset(freq)
    times = pd.date_range(start, periods=rows, freq=freq, tz=zone, name="time", unit="ns")
    loads = rng.choice([0, 0, 0, 900, 2200], rows // 6 + 1).repeat(6)[:rows]
    return pd.Series(rng.uniform(120, 260, rows).round(1) + loads, times, name="mains")


def seconds(watts):
    return watts.index.to_series().diff().median().total_seconds()


def kwh(watts):
    return watts.astype(float).sum() * seconds(watts) / 3.6e6


def wh(watts):
    return watts * seconds(watts) / 3600


def unix(watts):
    return watts.set_axis(watts.index.asi8 // 10**9)


def history(**sensors):
    rows = pd.concat(sensors, names=["entity_id", "last_changed"]).rename("state").reset_index()
    rows["entity_id"] = "sensor." + rows["entity_id"]
    columns = ["entity_id", "state", "last_changed"]
    return rows[columns].to_csv(index=False, date_format="%Y-%m-%dT%H:%M:%S.000Z")


def counter(watts):
    end = watts.index[-1] + pd.Timedelta(seconds=seconds(watts))
    total = 5e6 + wh(watts).reindex([*watts.index, end]).shift(fill_value=0).cumsum()
    return (total / 1000).to_csv(header=["import (kWh)"], index_label="time")


def shelly(watts, phase=""):
    columns = {f"Active energy Wh{phase}": wh(watts), f"Returned energy Wh{phase}": 0, "Min V": 229}
    return pd.DataFrame(columns).to_csv(index_label="Date/time UTC", date_format="%Y-%m-%d %H:%M")


def shelly_pro(watts):
    columns = {}
    for phase, share in SHARES.items():
        columns[f"{phase}_total_act_energy"] = wh(watts) * share
        columns[f"{phase}_fund_act_energy"] = wh(watts) * share * 0.99
        columns[f"{phase}_total_act_ret_energy"] = 0
        columns[f"{phase}_max_act_power"] = watts * share * 1.4
    return unix(pd.DataFrame(columns)).to_csv(index_label="timestamp")


def influx(watts):
    span = "2024-01-01T00:00:00Z,2025-01-01T00:00:00Z"
    head = (
        "#group,false,false,true,true,false,false,true,true,true\n"
        "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,"
        "string,string,string\n#default,mean,,,,,,,,\n"
        ",result,table,_start,_stop,_time,_value,_field,_measurement,entity_id\n"
    )
    return "\n".join(
        head
        + "".join(
            f",,{n},{span},{time:%Y-%m-%dT%H:%M:%SZ},{value / 1000},value,kW,{name}\n"
            for time, value in each.items()
        )
        for n, (name, each) in enumerate({"fridge": watts % 90, "house_power": watts}.items())
    )


def dsmr_reader(watts):
    columns = {
        "electricity_delivered_1": wh(watts).cumsum() / 1000,
        "electricity_delivered_2": 77.0,
        "electricity_currently_delivered": watts / 1000,
        "electricity_currently_returned": 0.0,
        "phase_currently_delivered_l1": watts / 1000,
    }
    return pd.DataFrame(columns).to_csv(index_label="timestamp")


def telegrams(watts):
    return "".join(
        f"/XMX5\r\n\r\n0-0:1.0.0({time:%y%m%d%H%M%S}S)\r\n1-0:1.8.1(001234.567*kWh)\r\n"
        f"1-0:1.7.0({value / 1000:07.4f}*kW)\r\n1-0:2.7.0(00.000*kW)\r\n!0000\r\n"
        for time, value in watts.tz_convert("Europe/Amsterdam").items()
    )


def fluvius(watts):
    lines = [
        "Van (datum);Van (tijdstip);Tot (datum);Tot (tijdstip);EAN-code;Register;Volume;Eenheid"
    ]
    for time, energy in wh(watts).tz_convert("Europe/Brussels").items():
        times = (time, time + pd.Timedelta(minutes=15))
        start = ";".join(f"{each:%d-%m-%Y;%H:%M:%S}" for each in times) + ';="5414"'
        tariff = "Dag" if 7 <= time.hour < 22 else "Nacht"
        volume = f"{energy / 1000:.5f}".replace(".", ",")
        lines += [f"{start};Afname {tariff};{volume};kWh", f"{start};Injectie {tariff};0,000;kWh"]
    return "\n".join(lines)


def ameren(watts):
    energy = wh(watts) / 1000
    hours = energy.resample("h").sum().map("{},kwh,60min".format)
    return (
        "Name,A Name,,,,,,\nMeter Number,12345678,,,,,,\nStart Date,05/01/2024,,,,,,\n"
        "End Date,06/30/2024,,,,,,\n,,,,,,,\n"
        "Start Interval Date/Time,Meter Id,Usage,Units,Interval,Usage,Units,Interval\n"
    ) + "".join(
        f"{time:%m/%d/%Y %H:%M},12345678,{hours.get(time, '-,-,-')},{value},kwh,15min\n"
        for time, value in energy.items()
    )


def nem12(watts):
    lines = ["100,NEM12,202406010000,MDP,RETAILER"]
    for channel, unit, share in [("E1", "kWh", 0.7e-3), ("E2", "WH", 0.3), ("Q1", "kVArh", 1)]:
        lines.append(f"200,6001234567,E1E2Q1,1,{channel},N1,123,{unit},{seconds(watts) / 60:g},")
        for day, values in (wh(watts) * share).groupby(watts.index.date):
            lines.append(f"300,{day:%Y%m%d},{','.join(map(str, values))},A,,,20240601000000,")
    return "\n".join([*lines, "900"])


def green_button(watts):
    def entry(content, **links):
        tags = "".join(f'<link rel="{rel[:7]}" href="{to}"/>' for rel, to in links.items())
        return f"<entry>{tags}<content>{content}</content></entry>"

    def meter(name, unit):
        readings = "".join(
            f"<e:IntervalReading><e:timePeriod><e:duration>{seconds(watts):g}</e:duration>"
            f"<e:start>{time}</e:start></e:timePeriod><e:value>{energy * 1000:.0f}</e:value>"
            "</e:IntervalReading>"
            for time, energy in unix(wh(watts)).items()
        )
        kind = f"<e:powerOfTenMultiplier>-3</e:powerOfTenMultiplier><e:uom>{unit}</e:uom>"
        return (
            entry("<e:MeterReading/>", related=f"{name}/blocks", related2=f"types/{name}")
            + entry(f"<e:ReadingType>{kind}</e:ReadingType>", self=f"types/{name}")
            + entry(f"<e:IntervalBlock>{readings}</e:IntervalBlock>", up=f"{name}/blocks")
        )

    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:e="http://naesb.org/espi"'
    return f'<?xml version="1.0"?><feed {spaces}>{meter("gas", 169)}{meter("power", 72)}</feed>'


def green_button_csv(watts):
    end = pd.Timedelta(minutes=14)
    return (
        "Name,A Name\nService,Service 1\n\nTYPE,DATE,START TIME,END TIME,USAGE,UNITS,COST\n"
        + "".join(
            f"Electric usage,{t:%Y-%m-%d,%H:%M},{t + end:%H:%M},{e},kWh,$0.05\n"
            for t, e in (wh(watts) / 1000).items()
        )
    )


def redd(watts):
    legs = {1: watts * 0.6, 2: watts * 0.4, 3: watts % 90}
    files = {f"channel_{n}.dat": unix(w).to_csv(sep=" ", header=False) for n, w in legs.items()}
    return files | {"labels.dat": "1 mains\n2 mains\n3 refrigerator\n"}


def workbook(watts):
    def write(path):
        table = {"Date": watts.index.date, "Time": watts.index.time, "Power (kW)": watts / 1000}
        with pd.ExcelWriter(path) as book:
            pd.DataFrame({"About": ["Read by\nthe utility"]}).to_excel(book, sheet_name="Notes")
            pd.DataFrame(table).to_excel(book, sheet_name="Readings", index=False, startrow=2)

    return write


def zipped(files):
    def write(path):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(f"download/{name}", text)

    return write


def by_day(watts, name="meter"):
    return {f"{name} {day}.csv": each.to_csv() for day, each in watts.groupby(watts.index.date)}


def by_phase(watts):
    return {f"{phase}.csv": (watts * share).to_csv() for phase, share in SHARES.items()}


LAYOUTS = {
    "plain": lambda w: w.to_csv(),
    "counter": counter,
    "interval ends": lambda w: wh(w).shift(freq="15min").to_csv(header=["Wh"], index_label="end"),
    "phases and VA": lambda w: pd.DataFrame(
        {f"Power L{n} ({u})": w / 2 * f for n in (1, 2) for u, f in {"W": 1, "VA": 1.1}.items()}
    ).to_csv(),
    "phases and tariffs": lambda w: pd.DataFrame(
        {f"import {part} (Wh)": wh(w) / 2 for part in ("L1", "L2", "T1", "T2")}
    ).to_csv(),
    "Home Assistant": lambda w: history(house_power=w, kettle_power=w[:1] * 0),
    "Shelly EM": shelly,
    "Shelly 3EM": lambda w: {
        f"em_data {n}.csv": shelly(w * share, f" ({phase.upper()})")
        for n, (phase, share) in enumerate(SHARES.items())
    },
    "Shelly Pro": shelly_pro,
    "InfluxDB": influx,
    "DSMR-reader": dsmr_reader,
    "DSMR telegrams": telegrams,
    "Fluvius": fluvius,
    "Ameren": ameren,
    "NEM12": nem12,
    "Green Button": lambda w: {"usage.xml": green_button(w)},
    "Green Button CSV": green_button_csv,
    "REDD": redd,
    "UK-DALE": lambda w: {
        "mains.dat": "".join(f"{t}.0 {v} {v * 1.1} 240.1\n" for t, v in unix(w).items())
    },
    "Excel": lambda w: {"meter.xlsx": workbook(w)},
    "zip": lambda w: {"days.zip": zipped(by_day(w) | {"README.txt": "Thank you."})},
    "a file a day": by_day,
    "a file a phase": by_phase,
    "a file a phase and day": lambda w: {
        name: text for p, share in SHARES.items() for name, text in by_day(w * share, p).items()
    },
    "downloads that overlap": lambda w: {"a.csv": w[:-9].to_csv(), "b.csv": w[9:].to_csv()},
}


def saved(folder, files):
    """The paths of one text, or of a text or a writer for each name."""
    files = {"meter.csv": files} if isinstance(files, str) else files
    for name, content in files.items():
        if callable(content):
            content(folder / name)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [folder / name for name in files]
