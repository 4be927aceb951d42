"""Makes the sample `travel-notes.csv`: made-up notes to a travel desk, with their entities marked."""

import csv
import json
import random
import re
from pathlib import Path

OUT = Path(__file__).resolve().parents[1] / "resources/samples/travel-notes.csv"
FIRST = """Amara Anders Beatriz Bill Chen Dara Elif Emeka Farah Florence Goran Hana Ines Ivan Jonas June Kavya Lena Luca
Mark Mateo Mei Nadia Noor Olga Omar Priya Rafael Rose Sana Sofia Tariq Tomas Uma Viktor Will Yara Yusuf Zoe"""
LAST = """Abara Baker Berg Castillo Cook Dimitrov Eriksen Fontaine Garcia Haddad Ito Jansen Kowalski Lindqvist Mensah
Moreau Nakamura Novak Okafor Park Petrov Quinn Rahman Rossi Santos Schmidt Tanaka Usman Varga Weber Young Zhang"""
PLACES = """Aarhus,Accra,Antwerp,Basel,Bath,Bergen,Bilbao,Bologna,Bordeaux,Bristol,Buenos Aires,Cape Town,Cork,Denver,
Dublin,Florence,Gdansk,Geneva,Graz,Halifax,Hamburg,Hong Kong,Izmir,Kraków,Kyoto,Lagos,Leeds,Lille,Lima,Lisbon,Lyon,
Malmö,Milan,Mumbai,Nairobi,New York,Nice,Osaka,Oslo,Perth,Porto,Prague,Quito,Reading,Riga,San Diego,São Paulo,Seoul,
Split,Tallinn,Tampere,The Hague,Toronto,Turin,Utrecht,Valencia,Vienna,Wellington,Zagreb,Zürich"""
BRANDS = """Alderway Bluefern Brightmoor Cobblewick Dunmarrow Eastwhistle Farrowgate Glimmerdale Harrowmere Inkwell
Juniperra Kestrelby Larkspindle Mossbridge Northwhin Oakhollow Pebblecroft Quillfeather Rookwater Saltmarrow"""
TRADES = ["Air", "Rail", "Hotels", "Foods", "Tools", "Logistics", "Labs", "Energy", "& Sons", "Ltd"]
MONTHS = "January February March April May June July August September October November December"
NOTES = """Please book {person} on the early flight to {place} on {date}.
{person} missed the connection in {place} and needs a room for tonight.
Can you move my meeting with {company} to {date}? I will still be in {place}.
The invoice from {company} is wrong: {person} stayed two nights, not three.
Hi, it's {person}. My bag never reached {place}. Who do I call?
We visit {company} in {place} on {date}, so we need a car for four.
Cancel the trip to {place}, please. {person} is ill.
{company} has changed the time of the train from {place} to {place}.
Is a visa needed for {place}? I leave on {date}. Thanks, {person}
Nice hotel, but it was an hour from the {company} office.
Reading the new policy, I see that {person} must approve anything over 500.
Split the bill between {person} and {person}, please.
Mark the booking for {date} as paid. {company} has the money.
Will the refund from {company} arrive before {date}?
{person} of {company} joins us for dinner. Could you find a table near the station?
Strike in {place} on {date}! Everyone should go by road.
I left my laptop on the {company} shuttle.
Two rooms in {place} from {date} to {date}, with breakfast.
Send the tickets to {person}, as I am away until {date}.
The fair has moved from {place} to {place} this year.
Our contact at {company} is now {person}, who is based in {place}.
Why was {person} charged twice for the taxi?
Back from {place}. Receipts to follow by {date}.
{person} would rather take the night train than fly.
Does our rate with {company} also hold in {place}?
On {date}, {person} speaks at the {company} conference.
Delayed again, so tell {person} to start without me.
Please add a day in {place} so that I can see {company} too.
May I keep the points from my {company} card?
Park the hire car at the airport in {place} and give the key to {person}."""
PLAIN = """Thanks, that all looks fine.
May I book Business Class for flights of over eight hours?
Please send me the Travel Policy again.
Nice work on the new booking form!
Reading the receipts took all morning.
Will breakfast be included?
Bill the whole trip to Marketing.
The app logs me out whenever I open My Trips.
No changes from my side.
Split the cost evenly, please."""


def made_up(kind: str, rng: random.Random) -> str:
    if kind == "person":
        return rng.choice(FIRST.split()) + f" {rng.choice(LAST.split())}" * (rng.random() < 0.7)
    if kind == "company":
        return rng.choice(BRANDS.split()) + f" {rng.choice(TRADES)}" * (rng.random() < 0.8)
    if kind == "place":
        return rng.choice(PLACES.split(",")).strip()
    day, month = rng.randint(1, 28), rng.choice(MONTHS.split())
    return rng.choice([f"{day} {month}", f"{month} {day}", f"{day} {month[:3]}", "Monday", "next Friday"])


def note(pattern: str, rng: random.Random) -> tuple[str, str]:
    text, spans = "", []
    for place, part in enumerate(re.split(r"[{}]", pattern)):
        words = made_up(part, rng) if place % 2 else part
        spans += [[len(text), len(text) + len(words), part]] * (place % 2)
        text += words
    return text, json.dumps(spans)


def main() -> None:
    rng = random.Random(0)
    patterns = NOTES.splitlines() * 7 + PLAIN.splitlines()
    patterns += [f"{rng.choice(PLAIN.splitlines())} {each}" for each in NOTES.splitlines()]
    rng.shuffle(patterns)
    rows = dict(note(pattern, rng) for pattern in patterns)
    with OUT.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("note", "entities"), *rows.items()])


if __name__ == "__main__":
    main()
