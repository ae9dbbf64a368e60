"""Tidies the price list, by rounding each price to a whole hundred cents."""

import re
from pathlib import Path

prices = Path(__file__).with_name("prices.csv")
prices.write_text(re.sub(r"\d+", lambda cents: str(round(int(cents[0]), -2)), prices.read_text()))
