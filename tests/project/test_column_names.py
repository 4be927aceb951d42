import pytest

from modelbuilder.project.column_names import resembling, respelt


@pytest.mark.parametrize(
    ("saved", "now"),
    [
        ("Customer Email", "Customer Email"),
        ("Customer Email", "customer_email"),
        ("customer.email", "CustomerEmail"),
        ("E-mail", "Email"),
        ("Prénom", "prenom"),
        ("Größe", "Groesse"),
        ("Adress", "address"),
        ("custmer emial", "Customer Email"),
        ("note", "Notes"),
        ("Q 1", "q1"),
    ],
)
def test_a_respelt_name_is_found(saved, now):
    assert respelt([saved, "rent"], ["town", now, "rent"]) == {saved: now, "rent": "rent"}


@pytest.mark.parametrize(
    ("saved", "other"),
    [
        ("score1", "score2"),
        ("sales 2023", "sales 2024"),
        ("height", "weight"),
        ("col_a", "col_b"),
        ("min temperature", "max temperature"),
        ("sepal length", "petal length"),
        ("Customer Email", "Customer Name"),
        ("id", "store id"),
        ("%", "#"),
    ],
)
def test_another_column_is_not_taken_for_it(saved, other):
    assert (respelt([saved], [other]), resembling(saved, [other])) == ({}, [])


@pytest.mark.parametrize(
    ("saved", "names"),
    [
        ("E-mail", ["email", "e_mail"]),
        ("Email", ["E-mail address"]),
        ("Customer Email", ["cust_email", "email"]),
        ("q1_1", ["q11"]),
    ],
)
def test_an_unclear_name_only_resembles(saved, names):
    assert (respelt([saved], names), resembling(saved, [*names, "town"])) == ({}, names)


def test_the_closest_spelling_wins():
    assert respelt(["e-mail", "Email"], ["E-Mail", "Email"]) == {"e-mail": "E-Mail", "Email": "Email"}
