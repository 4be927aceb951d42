"""Imitations of what publishers put above and below a table."""

import json

NAMES = ["town", "size", "listed", "rent"]
WORDING = ["Where do you live?", "How large is it?", "When was it listed?", "What do you pay?"]
NOTES = [[f"{number}. Leaves out the islands of district {number}."] for number in range(1, 21)]
OTHER = [["agent", "office", "flats"], *([f"Agent {name}", "North", 7 + len(name)] for name in ("Al", "Bea", "Cy"))]

# What stands above the rows of `flats`, and the names that it gives.
ABOVE = {
    "wording": ([NAMES, WORDING], NAMES),
    "wording and tags": ([NAMES, WORDING, [json.dumps({"ImportId": name}) for name in NAMES]], NAMES),
    "fuller names": ([NAMES, ["Your town", "Size", "Date listed", "Monthly rent"]], NAMES),
    "numbered columns": ([NAMES, [1, 2, 3, 4]], NAMES),
    "short labels": ([NAMES, ["Town", "Floor area", "Listed", "Rent"]], NAMES),
    "type letters and roles": ([NAMES, ["d", "c", "t", "c"], ["", "", "", "class"]], NAMES),
    "type words": (
        [NAMES, ["Zürich Besançon Córdoba", "continuous", "time", "continuous"], ["meta", "", "", ""]],
        NAMES,
    ),
    "types and no roles": ([NAMES, ["string", "float64", "date", "float64"], ["", "", "", ""]], NAMES),
    "comments and widths": (
        [*[[f"# Provisional data, line {at}"] for at in range(70)], NAMES, ["9s", "8n", "10d", "8n"]],
        NAMES,
    ),
    "hashtags": ([NAMES, ["#adm1+name", "#area", "#date+listed", "#value+eur"]], NAMES),
    "logger": (
        [
            ["TOA5", "Roof", "CR1000", 4711, "Std.32", "CPU:roof.CR1", "Hourly"],
            NAMES,
            ["", "m^2", "TS", "EUR"],
            ["", "Avg", "", "Smp"],
        ],
        NAMES,
    ),
    "named units": ([["Rents"], [], NAMES, ["Unit", "sq m", "day", "EUR"]], NAMES),
    "account box": (
        [["Account", "12345678"], ["From", "2023-01-01"], ["To", "2023-12-31"], ["Opening balance", 1200.5], [], NAMES],
        NAMES,
    ),
    "box with a header": ([["Account", "Currency", "Balance"], ["12345678", "EUR", 1200.5], [], NAMES], NAMES),
    "wide box": ([["Report:", "Rents", "Printed:", "2023-05-01"], ["Branch:", "North", "Page:", 1], [], NAMES], NAMES),
    "long box": ([*[[f"#Setting {at}:", at * 3] for at in range(40)], [], NAMES], NAMES),
    "source and date": ([["Data Source", "Rents"], [], ["Last Updated Date", "2024-06-28"], [], NAMES], NAMES),
    "groups": (
        [["Flats"], [], ["town", "Offer", "", ""], ["", "size", "listed", "rent"], ["", "(m2)", "", "(€)"]],
        NAMES,
    ),
    "groups and a gap": ([["town", "Offer", "", ""], [], ["", "size", "listed", "rent"]], NAMES),
    "three levels": (
        [["", "Spring", "", "Autumn"], ["", "Offer", "", "Offer"], ["town", "value", "date", "value"]],
        ["town", "Spring Offer value", "date", "Autumn Offer value"],
    ),
    "index name below the levels": (
        [["", "a", "a", "b"], ["", "x", "y", "x"], ["town", "", "", ""]],
        ["town", "a x", "y", "b x"],
    ),
    "options": (
        [["Where?", "What is the offer?", "", ""], ["Response", "size", "listed", "rent"]],
        ["Where?", *(f"What is the offer? - {name}" for name in NAMES[1:])],
    ),
}

# What stands below them.
BELOW = {
    "twenty footnotes": [[], ["Footnotes:"], *NOTES],
    "footnotes without a gap": NOTES,
    "footnotes in two columns": [[], ["Notes"], *([number, note] for number, (note,) in enumerate(NOTES, start=1))],
    "source in two columns": [["Source:", "The letting agency"], ["Contact:", "Ana"]],
    "indented notes": [[], ["", "Rents are rounded to the nearest cent."], [], ["", "Ask Ana"]],
    "flags": [[], ["Special value"], [":", "not available"], [], ["Available flags:"], ["p", "provisional"]],
    "balance": [["Closing balance", "", "", 1234.5]],
    "dated balance": [[], ["Closing balance", "", "2023-12-31", 1234.5], ["Number of transactions", 60]],
    "export details": [[], ["Exported:", "2024-01-01"], ["Rows:", 60]],
    "formulas": [["", "", "", 0]] * 500,
    "formulas that give a word": [["", "", "never", 0]] * 30,
    "formulas that give a date": [["", "", "1900-01-30", ""]] * 90,
    "a rule and notes": [["__________"], ["Until 1989: the old borders"], ["Stand: 01.02.2023"]],
    "stars and a summary": [[], ["********"] * 4, ["Statement summary:"]],
    "formulas that fail": [["#N/A", 0, "", "#DIV/0!"]] * 5,
    "formulas and a note": [*[["", "", "", 0]] * 40, [], ["Source: the agency"]],
    "another table": [[], ["Agents"], *OTHER],
    "notes and another table": [["Source: the agency"], [], [], *OTHER, [], ["Ask Ana"]],
    "another table without a gap": [*OTHER, *OTHER[1:]],
    "a wider table": [[], ["agent", "a", "b", "c", "d", "e"], ["Al", 1, 2, 3, 4, 5], ["Bea", 6, 7, 8, 9, 10]],
    "a table of words": [[], ["code", "meaning"], ["p", "provisional"], ["e", "estimated"]],
}
