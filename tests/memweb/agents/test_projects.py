from memweb.agents.projects import project_at
from tests.memweb.agents.support import git, repository


def workspace(folder):
    return project_at(folder).workspace


def test_subfolders_links_and_worktrees_belong_to_one_project(tmp_path):
    shop = repository(tmp_path / "My Shop")
    (shop / "src/cart").mkdir(parents=True)
    (tmp_path / "link").symlink_to(shop / "src")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", tmp_path / "hotfix")
    found = {project_at(each) for each in (shop, shop / "src/cart", tmp_path / "link", tmp_path / "hotfix")}
    assert [(each.workspace[:8], each.root) for each in found] == [("my-shop-", shop)]


def test_clones_of_one_remote_share_a_workspace_however_it_is_spelt(tmp_path):
    urls = [
        "git@example.org:acme/shop.git",
        "https://ada:secret@example.org/Acme/shop/",
        "ssh://git@example.org:2222/acme/shop.git",
    ]
    (name,) = {workspace(repository(tmp_path / str(number), url)) for number, url in enumerate(urls)}
    assert name.startswith("shop-")


def test_projects_with_one_folder_name_stay_apart(tmp_path):
    origins = [
        None,
        None,
        "git@example.org:acme/api.git",
        "git@example.org:zenith/api.git",
        "../api",
        "../api",
    ]
    names = {workspace(repository(tmp_path / str(number) / "api", url)) for number, url in enumerate(origins)}
    assert len(names) == len(origins)


def test_a_kept_name_outlasts_a_move_and_a_new_remote(tmp_path):
    project = project_at(repository(tmp_path / "draft"))
    project.keep_name()
    moved = (tmp_path / "draft").rename(tmp_path / "shop")
    git(moved, "remote", "add", "origin", "git@example.org:acme/shop.git")
    assert workspace(moved) == project.workspace


def test_a_plain_folder_and_a_home_of_dotfiles_are_no_project(tmp_path, monkeypatch):
    assert project_at(tmp_path / "missing") is None
    home = repository(tmp_path / "home")
    monkeypatch.setenv("HOME", str(home))
    assert project_at(home / "Documents") is None
    assert workspace(repository(home / "shop")).startswith("shop-")


def test_an_empty_git_folder_does_not_hide_the_project_around_it(tmp_path):
    shop = repository(tmp_path / "shop")
    (shop / "docs/.git").mkdir(parents=True)
    assert workspace(shop / "docs") == workspace(shop)
