import copy
import pickle

import gymnasium as gym
import pytest
from PIL import Image

import rlzoo
from rlzoo.agents import TDGammon
from rlzoo.core.drawing.window import Input
from rlzoo.envs.backgammon import drawing
from rlzoo.envs.backgammon.hand import Hand
from rlzoo.envs.backgammon.match import Match
from rlzoo.lab.showing.viewer import Screen


@pytest.fixture
def game():
    return rlzoo.make_game("Backgammon-v0")


def test_the_shipped_network_gammons_a_random_player_from_either_side(game):
    white = rlzoo.evaluate(game, TDGammon.pretrained(), opponent="random", episodes=30)
    black = rlzoo.evaluate(game, "random", episodes=30)
    assert white.value > 2 > -2 > black.value
    assert (white.wins, black.wins, white.exact, white.gap) == (1, 0, False, None)


def test_a_network_is_even_with_itself_and_the_errors_are_binomial(game):
    score = rlzoo.evaluate(game, "td-gammon", episodes=400)
    assert abs(score.value) < 3 * score.standard_error
    assert score.wins_standard_error == pytest.approx((score.wins * (1 - score.wins) / 399) ** 0.5)


@pytest.mark.parametrize("settings", [{}, {"fixed_colours": True}, {"plies": 2}])
def test_reading_the_board_directly_plays_the_same_games_as_act(game, settings):
    agent = TDGammon(8, seed=0, **settings)
    direct, observed = (
        rlzoo.evaluate(game, policy, opponent=policy, episodes=4) for policy in (agent, agent.act)
    )
    assert direct == observed


def test_an_opponent_can_be_a_name_an_agent_or_a_file(tmp_path):
    agent, ends = TDGammon.pretrained(), set()
    agent.save(tmp_path / "agent.npz")
    for opponent in ("td-gammon", agent, agent.act, tmp_path / "agent.npz", "random"):
        env = pickle.loads(pickle.dumps(gym.make("Backgammon-v0", opponent=opponent)))
        env.reset(seed=0)
        for _ in range(5):
            env.step(0)
        ends.add(env.unwrapped.position_id)
    assert len(ends) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "optimal"}, "td-gammon, random"),
        ({"opponent": 3}, "opponent"),
        ({"player": 2}, "player"),
    ],
)
def test_bad_options_are_named(game, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rlzoo.evaluate(game, "random", **options)


def test_a_recording_has_a_frame_for_each_turn(game, tmp_path):
    history = rlzoo.play(game, record=tmp_path / "game.gif", seed=0, max_steps=4)
    with Image.open(tmp_path / "game.gif") as film:
        assert (history.steps, film.n_frames) in ((4, 9), (4, 10))  # Black may open


def test_a_whole_game_can_be_played_with_the_mouse(monkeypatch):
    dice, boards = (200, drawing._MIDDLE), []

    def person(screen, controls):
        if not isinstance(controls, Hand):
            return True
        plan, clicks = copy.deepcopy(controls), []
        while plan.moves:
            for place in min(plan.moves):
                plan.click(place)
                clicks.append(drawing._centre(place, 1))
        assert controls.respond(Input(False, [], clicks[:2])) is None
        boards.append(controls.picture().shape)
        return controls.respond(Input(False, ["u"], [*clicks, dice]))

    monkeypatch.setattr(Screen, "ask", person)
    history = rlzoo.play(gym.make("Backgammon-v0"), "human", episodes=1, seed=0)
    assert (len(set(boards)), history.lengths.tolist()) == (1, [len(boards)])
    assert history.returns[0] < 0  # always moving the lowest checker loses to TD-Gammon


def test_reading_the_match_changes_no_score_and_bypasses_no_override(game, monkeypatch):
    seen, observe = [], Match.observation
    white, black = TDGammon(8, seed=0), TDGammon(8, seed=1)
    direct = rlzoo.evaluate(game, white, opponent=black, episodes=10)
    monkeypatch.setattr(
        Match, "observation", lambda match: seen.append(match.turn) or observe(match)
    )
    assert rlzoo.evaluate(game, white, opponent=black, episodes=10) == direct
    assert set(seen) == {0, 1}
