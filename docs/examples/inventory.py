"""When to order stock, and how much: an inventory problem written as rules, and solved three ways.

Each week a shop sees its stock, orders, and then meets a Poisson demand; sales that it cannot meet
are lost. An order has a fixed cost, so the best policy is of the (s, S) kind (Scarf, 1960): when
the stock falls to s, order up to S.

Run `python inventory.py`, and then `rlzoo solve inventory.npz --csv policy.csv --plot policy.png`.
"""

from collections.abc import Iterator

from scipy.stats import poisson

import rlzoo
from rlzoo import agents

CAPACITY, MEAN_DEMAND = 40, 6
PRICE, UNIT_COST, ORDER_COST, HOLDING_COST = 8.0, 3.0, 20.0, 0.5

DEMAND = poisson.pmf(range(CAPACITY + 1), MEAN_DEMAND)


def orders(stock: int) -> range:
    """As much as the shelves can still take."""
    return range(CAPACITY - stock + 1)


def week(stock: int, order: int) -> Iterator[tuple[float, int, float, bool]]:
    """Each possible week, as (probability, next stock, profit, terminated)."""
    shelf, paid = stock + order, UNIT_COST * order + ORDER_COST * (order > 0)
    for sold in range(shelf + 1):
        chance = DEMAND[sold] if sold < shelf else poisson.sf(shelf - 1, MEAN_DEMAND)
        left = shelf - sold
        yield chance, left, PRICE * sold - paid - HOLDING_COST * left, False


def rule(solution: agents.Solution, step: int = 0) -> str:
    """A policy in words."""
    targets = {s: s + solution.action(s, step) for s in range(CAPACITY + 1)}
    ordering = [stock for stock, target in targets.items() if target > stock]
    return f"at {max(ordering)} or fewer, order up to {targets[0]}" if ordering else "never order"


def main() -> None:
    """Solve the problem under each of the three criteria, and save the model."""
    shop = rlzoo.MDP.explore([0], orders, week, gamma=0.99)

    best = agents.solve(shop)
    print(f"Discounted: {rule(best)}. An empty shop is worth {best.value(0):.2f}.")

    steady = agents.average_reward(shop)
    print(f"In the long run: {rule(steady)}. It makes {steady.gain:.4f} a week.")

    salvage = [1.0 * stock for stock in shop.state_labels]
    season = agents.backward_induction(shop.with_gamma(1), 12, terminal_values=salvage)
    for step in (0, 10, 11):
        print(f"Week {step + 1} of 12: {rule(season, step)}.")

    shop.save("inventory.npz")


if __name__ == "__main__":
    main()
