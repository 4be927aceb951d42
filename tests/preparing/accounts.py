"""Customers and their tickets. Churn follows the tickets before the snapshot, and later ones give it away."""

import csv
import datetime
import math
import random

import xlsxwriter

SNAPSHOT = datetime.date(2024, 11, 1)


def accounts(count, seed=0, first=0):
    """Return the two tables, each with its header."""
    rng = random.Random(seed)
    customers = [["id", "signed up", "snapshot", "age", "churn"]]
    tickets = [["id", "customer_id", "opened", "closed", "minutes", "topic"]]
    for number in range(first + 1, first + count + 1):
        earlier = rng.randint(0, 6)
        gone = rng.random() < 1 / (1 + math.exp(5 - 1.5 * earlier))
        signed_up = SNAPSHOT - datetime.timedelta(rng.randint(310, 900))
        customers.append([number, signed_up, SNAPSHOT, rng.randint(20, 70), "yes" if gone else "no"])
        for days in [-rng.randint(1, 300) for _ in range(earlier)] + [rng.randint(0, 30)] * gone:
            opened = SNAPSHOT + datetime.timedelta(days)
            details = rng.randint(1, 60), rng.choice(["Billing", "Delivery", "Login"])
            tickets.append([len(tickets), number, opened, opened + datetime.timedelta(3), *details])
    return customers, tickets


def save(path, rows, delimiter=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path
