import subgoal


def test_planning_solves_what_the_agent_alone_cannot(trained):
    success = {mode: subgoal.evaluate(trained, planner=mode)["success_rate"] for mode in ("full", "policy", "none")}
    assert success["full"] >= 0.9
    assert success["policy"] >= 0.9
    assert success["none"] <= 0.75


def test_an_untrained_agent_fails_with_the_same_planner(smoke):
    assert subgoal.evaluate(smoke[1], episodes=20)["success_rate"] <= 0.3
