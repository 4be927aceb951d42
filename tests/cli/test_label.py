from tests.cli.command import messages, read_table, run, screen, write_table


def test_from_data_without_labels_to_a_project_that_has_some(tmp_path):
    rows, project, todo = messages(30), tmp_path / "p.mbproj", tmp_path / "todo.csv"
    data = write_table(tmp_path / "data.csv", [row[:1] for row in rows])
    assert "--label and --project" in screen("label", data, "--next", 5, "--out", todo, status=2)
    assert "--apply" in screen("label", data, "--label", "topic", "--project", project, "--next", 5, "--out", todo)
    write_table(todo, [["row", "topic"], *([line["row"], rows[int(line["row"]) - 1][1]] for line in read_table(todo))])
    answer = run("label", project, "--apply", todo)
    assert (answer["applied"], answer["labelled"], answer["unlabelled"]) == (5, 5, 25)
