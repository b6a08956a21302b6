import gymnasium as gym
import pytest

from rlzoo.envs.racetrack.tracks import read_track

ROWS = ["####FF.", "S......", ".......", "S..##.."]
CELLS = [["#.SF".index(symbol) for symbol in row] for row in ROWS]


def drawn(symbols, separator=""):
    return "".join(separator.join(symbols[cell] for cell in row) + "\n" for row in CELLS)


FILES = {
    "course": "4,7\n" + drawn("#.SF"),
    "course, size swapped": "7,4\n" + drawn("#.SF"),
    "course, no size": drawn("#.SF"),
    "course, from a spreadsheet": "4,7,,,,,\n" + drawn("#.SF", ","),
    "dim": "dim: 4 7\n" + drawn("x.sg"),
    "mdplib": "7\n4\n" + drawn("X SG"),
    "digits": drawn("0123", ","),
    "digits, semicolons": drawn("0123", ";"),
    "digits, spaces": drawn("0123", " "),
    "digits, from savetxt": drawn([f"{digit:.18e}" for digit in range(4)], " "),
    "digits, run together": drawn("0123"),
}
SAVED = {
    "clean": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines round it": lambda text: f"\n\n{text}\n\n",
    "a blank line after the first": lambda text: text.replace("\n", "\n\n", 1),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "stripped": lambda text: "".join(line.rstrip() + "\n" for line in text.splitlines()),
    "padded": lambda text: text.replace("\n", "  \n"),
    "no final newline": lambda text: text.removesuffix("\n"),
}


def write(tmp_path, text):
    (tmp_path / "my.track").write_bytes(text.encode())
    return tmp_path / "my.track"


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", FILES)
def test_every_format_loads_the_same_however_it_was_saved(tmp_path, kind, saved):
    symbols = "0123" if kind.startswith("digits") else None
    assert read_track(write(tmp_path, SAVED[saved](FILES[kind])), symbols).cells.tolist() == CELLS


@pytest.mark.parametrize("saved", SAVED)
def test_a_zmdp_header_sets_slip_and_wind_unless_the_caller_does(tmp_path, saved):
    text = "# mine\nerrorProbability 0.3\nuseErrorIsWind 1\nmaxCost 9\n---\n@@@@@\n@s f@\n@   @\n"
    path = write(tmp_path, SAVED[saved](text))
    env = gym.make("Racetrack-v0", track=path).unwrapped
    assert (env.slip, env.wind) == (0.3, True)
    assert env.portable_options["track"] == ["#####", "#S.F#", "#...#"]
    env = gym.make("Racetrack-v0", track=path, slip=0, wind=False).unwrapped
    assert (env.slip, env.wind) == (0, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2,3\n\nS.F\n.?.\n", r", line 4, column 2: unknown symbol '\?'"),
        ("S F\n...\n", ", line 1, column 2: unknown symbol ' '"),
        ("..F\n", ": the track has no start"),
        ("S..\n", ": the track has no finish"),
        ("S#F\n", ": the finish cannot be reached"),
        ("3,3\nS.F\n...\n", ", line 1: the header says 3 by 3, but the map is 2 by 3"),
        ("4\n2\nS  G\nXXoX\n", ", line 4, column 3: 'o' is one of mdp-lib's hazards"),
        ("2,1,3\n0,1,0\n", ": digits stand for wall and road either way round"),
        ("errorProb 0.3\n---\n@sf@\n", ", line 1: .*did you mean errorProbability"),
        ("errorProbability 3\n---\n@sf@\n", ", line 1: errorProbability must be"),
        ("", ": the map is empty"),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_column(tmp_path, text, message):
    with pytest.raises(ValueError, match=r"my\.track" + message):
        gym.make("Racetrack-v0", track=write(tmp_path, text))
