"""`wordsaw case` writes one converted line for each text."""

import json


def test_it_lowers_standard_input_by_default(command):
    assert command("case", stdin="ΟΔΟΣ\n\nÉ b").stdout == "οδος\n\né b\n"


def test_direction_and_mode(command):
    assert command("case", "--upper", "--mode", "simple", "straße", "ﬁ").stdout == "STRAẞE\nﬁ\n"


def test_a_file_saved_on_windows_reads_like_a_clean_one(command, tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffÉ\r\nB\r\n".encode())
    assert command("case", "--file", tmp_path / "a.txt").stdout == "é\nb\n"


def test_json_keeps_a_line_break_inside_a_text(command):
    assert json.loads(command("case", "--json", "A\nB").stdout) == "a\nb"


def test_a_terminal_is_shown_controls_instead_of_obeying_them(command):
    assert command("case", stdin="\x1b[2JA\n", terminal=True).stdout == "\\u001b[2ja\n"


def test_text_that_is_not_utf8_names_its_line(command):
    done = command("case", stdin=b"a\n\xe9\n")
    assert done.returncode == 1
    assert "standard input, line 2: byte 0xE9 is not valid UTF-8" in done.stderr
    assert done.stderr.endswith("with --encoding.\n")


def test_a_line_end_is_a_word_end_for_the_final_sigma(command):
    lines = ["ΟΔΟΣ", "Σ", "ΑΣ'", "Α", "", "İ"]
    assert command("case", stdin="\r\n".join(lines)).stdout == "".join(f"{line.lower()}\n" for line in lines)
