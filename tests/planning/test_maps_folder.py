"""The config's `maps` key."""

from tests.support import CONFIG

EDIT = ("int(digits, 16)", "int(digits, 16) + 0")


def test_maps_are_built_and_read_in_the_named_folder(repo):
    repo.git("rm", "-rq", "maps")
    repo.configure("maps: .compas/maps\n")
    assert repo.compas("map", "build", "--inputs", 200, "--jobs", 1).status == 0
    assert not (repo.root / "maps").exists()
    repo.commit()
    repo.edit(*EDIT)
    assert repo.plan()["features"] == ["value=colour"]
    repo.write(".compas/maps/kv.json", "{")
    assert ".compas/maps/kv.json" in repo.compas("map", "check").output


def test_a_change_that_moves_the_folder_is_planned_with_the_bases_map(repo):
    repo.write("compas.yml", CONFIG + "maps: elsewhere\n")
    repo.write("elsewhere/kv.json", "not a map")
    repo.edit(*EDIT)
    assert repo.plan()["features"] == ["value=colour"]
    assert "moves maps/kv.json" in repo.compas("select", "--base", "HEAD").output


def test_files_beside_a_map_are_no_data_of_the_parser(repo):
    repo.git("mv", "maps", "src/kv/kept")
    repo.configure("    watch: ['*.corpus']\nmaps: src/kv/kept\n")
    repo.write("src/kv/kept/kv.corpus", "new")
    assert repo.plan()["mode"] == "none"
    repo.write("src/kv/kept/table.json", "new")
    assert repo.plan()["mode"] == "cover"


def test_a_change_cannot_hide_a_data_file_among_the_maps(repo):
    repo.write("src/kv/kv.table", "old")
    repo.commit()
    repo.write("compas.yml", CONFIG + "maps: src/kv\n")
    repo.write("src/kv/kv.table", "new")
    assert repo.plan()["mode"] == "cover"


def test_a_harness_in_a_hidden_folder_among_the_sources_is_the_harness(repo):
    repo.git("mv", "fuzz", ".compas")
    repo.write("compas.yml", CONFIG.replace("fuzz/", ".compas/").replace("[src/kv]", "[.]"))
    repo.commit()
    repo.edit("latin-1", "cp1252", ".compas/harness.py")
    assert "the harness changed" in str(repo.plan())
