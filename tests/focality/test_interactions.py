import numpy as np
import pytest
import shapiq

from backend.focality.interactions import (
    focality,
    interactions,
    noise_focality,
    order_members,
    type_members,
)


def test_a_game_of_one_conjunction_has_one_interaction():
    values = np.array([[float(subset & 0b101 == 0b101) for subset in range(8)]])
    assert interactions(values).tolist() == [[0, 0, 0, 0, 0, 1, 0, 0]]


def test_the_transform_agrees_with_shapiqs_exact_moebius_values():
    values = np.random.default_rng(0).random(2**6)
    exact = shapiq.ExactComputer(
        n_players=6, game=lambda present: values[np.atleast_2d(present) @ (1 << np.arange(6))]
    )("Moebius", order=6)
    expected = [exact[tuple(i for i in range(6) if subset >> i & 1)] for subset in range(2**6)]
    assert interactions(values[None])[0] == pytest.approx(expected, abs=1e-12)


def test_focality_of_a_small_game_worked_by_hand():
    effects = np.array([[9.0, 1, -2, 3, 4, -5, 6, 7]])  # The mean of the last seven is 4.
    members = type_members(["operand", "operator", "background"])
    assert focality(effects, members).tolist() == [[3 / 4, 4 / 4, 5 / 4, 4 / 4]]
    assert focality(effects, order_members(3))[0] == pytest.approx([7 / 12, 14 / 12, 7 / 4])


def test_an_empty_type_and_a_constant_game_are_undefined():
    effects = interactions(np.array([[1.0, 1, 1, 1], [0, 0.5, 0.2, 1]]))
    defined = ~np.isnan(focality(effects, type_members(["operand", "background"])))
    assert defined.tolist() == [[False] * 4, [True, False, False, True]]


def test_the_noise_profile_is_what_simulated_noise_gives():
    effects = interactions(np.random.default_rng(0).normal(size=(20000, 2**5)))
    simulated = focality(np.abs(effects).mean(0, keepdims=True), order_members(5))[0]
    assert noise_focality(order_members(5)) == pytest.approx(simulated, rel=0.02)
