"""Draws the ratios in a table from compare.py: `compare.py workloads | chart.py docs/images/speed.svg`."""

import sys

import matplotlib.pyplot as plt

rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in sys.stdin if line.startswith("|")][2:]
rows.sort(key=lambda row: float(row[4]))
ratios = [float(row[4]) for row in rows]

plt.rcParams.update({"svg.fonttype": "none", "text.parse_math": False, "font.size": 9})
figure, axes = plt.subplots(figsize=(8, 6), layout="constrained")
colours = ["#3b75af" if ratio >= 1 else "#c44e52" for ratio in ratios]
bars = axes.barh([row[0] for row in rows], [ratio - 1 for ratio in ratios], left=1, color=colours)
axes.bar_label(bars, [f"{row[4]} ({row[2]})" for row in rows], padding=3)
axes.set(xscale="log", xlim=(0.35, 2 * max(ratios)), xlabel="The fastest peer's time over ndprob's")
axes.set_xticks([0.5, 1, 2, 4, 8, 16], ["0.5", "1", "2", "4", "8", "16"])
axes.minorticks_off()
axes.axvline(1, color="black", linewidth=0.8)
figure.savefig(sys.argv[1], metadata={"Date": None})
