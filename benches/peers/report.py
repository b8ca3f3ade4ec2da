"""Tables and a chart from the rows that `compare` measures. A row's first peer is its fastest."""

import math
import statistics

NAMES = {"bevy": "Bevy", "flecs": "flecs", "three": "three.js", "osg": "OSG", "kiss3d": "kiss3d", "sfml": "SFML"}


def speedup(row):
    return row["peers"][0]["median_ms"] / max(row["ours"]["median_ms"], 1e-6)


def figure(value):
    """About three significant digits, with no exponent."""
    return f"{value:,.{max(0, min(5, 2 - math.floor(math.log10(max(value, 1e-5)))))}f}"


def table(header, lines):
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *lines])


def distinct(rows, key):
    return list(dict.fromkeys(row["ours"][key] for row in rows))


def moving(rows):
    return [row for row in rows if row["ours"]["motion"] != "still"]


def propagate_table(rows):
    def cell(row):
        ours, peer = row["ours"], row["peers"][0]
        against = f"{figure(peer['median_ms'])} {NAMES[peer['peer']]}"
        if ours["motion"] == "still":
            return f"{ours['median_ms']:.5f} / {against}"
        return f"**{speedup(row):.1f}x** {figure(ours['median_ms'])} / {against}"

    lines = {}
    for row in rows:
        lines.setdefault((row["ours"]["shape"], f"{row['ours']['nodes']:,}"), []).append(cell(row))
    text = [table(["shape", "nodes", *distinct(rows, "motion")], [[*key, *cells] for key, cells in lines.items()]), ""]
    if speedups := [speedup(row) for row in moving(rows)]:
        text.append(f"Moving cells: geometric mean {statistics.geometric_mean(speedups):.1f}x, least {min(speedups):.1f}x.")
    if churn := [row for row in rows if row["ours"]["motion"] == "churn"]:
        share = max(row["ours"]["p95_ms"] / row["peers"][0]["median_ms"] for row in churn)
        text.append(f"Under churn, phalanx's p95 is at most {share:.2f} of the fastest peer's median.")
    return "\n".join(text)


def frame_table(rows):
    peers = sorted({peer["peer"] for row in rows for peer in row["peers"]})

    def line(row):
        ours, theirs = row["ours"], {peer["peer"]: peer for peer in row["peers"]}

        def against(peer, key):
            value = theirs.get(peer, {}).get(key)
            return f"**{value / ours[key]:.1f}x** {figure(value)}" if value else ""

        return [
            *[ours["view"], ours["motion"], f"{ours['nodes']:,}", figure(ours["median_ms"])],
            *[against(peer, "median_ms") for peer in peers],
            *[figure(ours["cpu_ms"]), against("bevy", "cpu_ms")],
            f"{max(peer['differing'] for peer in row['peers']):.3%}",
        ]

    header = ["view", "motion", "nodes", "phalanx", *map(NAMES.get, peers), "CPU: phalanx", "CPU: Bevy", "pixels unlike"]
    return table(header, map(line, rows))


def build_table(rows):
    def line(row):
        ours = row["ours"]
        time, memory = (min(peer[key] for peer in row["peers"]) for key in ("setup_ms", "peak_rss_mb"))
        return [
            *[ours["shape"], ours["order"], f"{ours['nodes']:,}"],
            f"**{time / ours['setup_ms']:.1f}x** {figure(ours['setup_ms'])} / {figure(time)}",
            f"**{ours['peak_rss_mb'] / memory:.0%}** {figure(ours['peak_rss_mb'])} / {figure(memory)}",
        ]

    return table(["shape", "order", "nodes", "ms, phalanx / Bevy", "peak MiB, phalanx / Bevy"], map(line, rows))


def sprites_table(rows):
    def line(row):
        ours, peer = row["ours"], row["peers"][0]
        times = f"**{speedup(row):.1f}x** {figure(ours['median_ms'])} / {figure(peer['median_ms'])}"
        cpu = f"{figure(ours['cpu_ms'])} / {figure(row['propagate_ms'])}"
        return [ours["motion"], f"{ours['nodes']:,}", times, cpu, f"{peer['differing']:.3%}"]

    return table(["motion", "nodes", "ms, phalanx / SFML", "CPU ms / Bevy's `propagate`", "pixels unlike"], map(line, rows))


def animate_table(rows):
    def line(row):
        ours, peer = row["ours"], row["peers"][0]
        times = f"**{speedup(row):.1f}x** {figure(ours['median_ms'])} / {figure(peer['median_ms'])}"
        return [f"{ours['nodes'] // 25:,}", f"{ours['nodes']:,}", times]

    return table(["rigs", "nodes", "ms, phalanx / Bevy"], map(line, rows))


def particles_table(rows):
    def line(row):
        ours, peer = row["ours"], row["peers"][0]
        ready, whole = (1e6 * ours[key] / ours["particles"] for key in ("median_ms", "cpu_ms"))
        node = 1e6 * peer["median_ms"] / peer["nodes"]
        times = f"**{node / ready:.1f}x** {figure(ready)} / {figure(node)}"
        return [f"{ours['nodes']:,}", str(ours["emitters"]), times, figure(whole)]

    return table(["particles", "emitters", "ns for a particle / for a node in Bevy", "ns in a drawn frame"], map(line, rows))


TABLES = {
    "propagate": propagate_table,
    "frame": frame_table,
    "models": frame_table,
    "build": build_table,
    "sprites": sprites_table,
    "animate": animate_table,
    "particles": particles_table,
}


def chart(rows):
    """A dot for each moving cell, on a logarithmic axis of speed-up."""
    rows = moving(rows)
    lanes = list(dict.fromkeys((row["ours"]["shape"], row["ours"]["motion"]) for row in rows))
    colors = dict(zip(distinct(rows, "nodes"), ["#e69f00", "#0072b2", "#009e73", "#cc79a7", "#d55e00"] * 9))
    ticks = [1, 2, 5, 10, 20, 50, 100, 200]
    left, top, width, step = 150, 60, 560, 20
    bottom = top + step * len(lanes)

    def x(value):
        return left + width * math.log(min(max(value, 0.8), ticks[-1])) / math.log(ticks[-1])

    def text(x, y, words, anchor="start"):
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'

    def dot(x, y, nodes):
        return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="5" fill="{colors[nodes]}" fill-opacity="0.85"/>'

    parts = ['<rect width="100%" height="100%" fill="white"/>', text(16, 24, "Times faster than the fastest peer")]
    for index, nodes in enumerate(colors):
        parts += [dot(300 + 140 * index, 20, nodes), text(310 + 140 * index, 24, f"{nodes:,} nodes")]
    for tick in ticks:
        parts.append(f'<path d="M{x(tick):.0f} {top - 10}V{bottom}" stroke="{"#444" if tick == 1 else "#ddd"}"/>')
        parts.append(text(x(tick), bottom + 16, f"{tick}x{'+' if tick == ticks[-1] else ''}", "middle"))
    for index, (shape, motion) in enumerate(lanes):
        parts.append(text(left - 24, top + step * index + 4, f"{shape}, {motion}", "end"))
    for row in rows:
        lane = lanes.index((row["ours"]["shape"], row["ours"]["motion"]))
        parts.append(dot(x(speedup(row)), top + step * lane, row["ours"]["nodes"]))
    size = f'viewBox="0 0 {left + width + 40} {bottom + 30}" font-family="sans-serif" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n' + "\n".join(parts) + "\n</svg>\n"
