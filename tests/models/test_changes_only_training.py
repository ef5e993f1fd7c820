"""The trainer learns from an archive that has only changes."""

from changes_only import changes_only
from models.rig import TAGS, Campaign
from support import DAY, HOUR, MINUTE, START
from tuyere.simulation import Episode


def test_a_model_from_archived_changes_names_a_hang(folder_stores):
    with Campaign(folder_stores, [Episode("hanging", START + 3 * DAY + 5 * HOUR)], step=2 * MINUTE) as furnace:
        furnace.change = lambda rows: changes_only(rows, 0.01)
        furnace.run(3 * DAY)
        furnace.roll_up()
        version = furnace.train(method="linear")
        assert (version["step_s"], version["validation"]["fit_to_use"]) == (120, 1)
        assert set(TAGS) <= set(version["tags"])
        furnace.post(f"/versions/{version['id']}/activate")
        furnace.run(8 * HOUR)
        assert [alarm["condition"] for alarm in furnace.get("/alarms")["items"]] == ["hanging"]
