import json
import os
import random
import shutil
import socket
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import samehand
from samehand.errors import InputError
from samehand.profiles.inputs import recordings
from samehand.study import folder, verb
from samehand.study.app import MAX_POST_BYTES, application
from samehand.study.codes import user_of
from samehand.study.contents import Contents
from samehand.study.folder import Folder

STUDY = Path("study")


def page(hold=80, step=16, text='Say "NA", 13 =é', count=30):
    events = []
    for index, key in enumerate(text):
        events.append({"time": 200 * index, "event": "keydown", "key": key})
        events.append({"time": 200 * index + hold, "event": "keyup", "key": key})
    names = [("mousemove", "none")] * count + [("mousedown", "right"), ("mouseup", "right")]
    for index, (event, button) in enumerate(names):
        place = {"x": 7 * index, "y": index**2, "button": button}
        events.append({"time": 4000 + step * index, "event": event, **place})
    steps = "copy", "point", "view", "choose/food"
    return {
        "round": 1,
        "events": events,
        "visits": [{"time": 1500 * index, "page": name} for index, name in enumerate(steps)],
        "browser": {"agent": "Test/1.0", "width": 1280, "height": 800, "depth": 24, "history": 2},
    }


def phone_page(gap=200, slides=True, **channels):
    events = [{"time": gap * n, "event": "softkey", "key": k} for n, k in enumerate("on a phone")]
    for index, event in enumerate(["start", *["move"] * 6 * slides, "end"] * 4):
        touch = {"finger": 0, "x": 9.5 * index, "y": index**2} | channels
        events.append({"time": 4000 + gap / 10 * index, "event": f"touch{event}", **touch})
    return page() | {"events": events, "browser": page()["browser"] | {"device": "phone"}}


def changed(table, **values):
    post = page()
    (post[table] if table == "browser" else post[table][-1]).update(values)
    return post


def stored():
    return {path: path.read_bytes() for path in STUDY.rglob("*") if path.is_file()}


def join(client, code=None):
    return client.post("/visit", json={"consent": True, "code": code}).json


def serving(rounds=10, consent=None):
    contents = Contents.of(rounds, consent, None, None)
    return application(Folder.create(STUDY), contents, {"localhost"}).test_client()


@pytest.fixture
def client():
    return serving()


@pytest.fixture
def visit(client):
    return join(client)


def test_a_round_is_read_back_as_it_was_posted(client, visit):
    assert client.post("/round", json=visit | page(hold=80.3)).status_code == 200
    corpus = recordings(STUDY)
    keys, pointer, visits = (corpus.tables[name] for name in ("keys", "pointer", "visits"))
    assert len(corpus.notes) == 1
    assert corpus.samples["user", "session"].rows() == [(user_of(visit["code"]), "visit-1")]
    assert " ".join(keys["key"]) == "s a y space ' n a ' , space 1 3 space = é"
    assert (keys["release"] - keys["press"]).to_list() == pytest.approx([80.3] * 15, abs=1e-3)
    assert keys["press"][0] == pytest.approx(1000 * time.time(), abs=600_000)
    assert pointer.select("event", "button", "x", "y").row(-1) == ("up", "right", 217, 961)
    assert visits["page"].to_list() == ["copy", "point", "view", "choose/food"]
    assert corpus.tables["browser"].select("agent", "width").row(0) == ("Test/1.0", 1280)


def test_the_study_a_participant_and_a_visit_are_each_data(cli):
    client = serving(rounds=2)
    for hold in (70, 140):
        code = None
        for _ in range(3):
            code = (visit := join(client, code))["code"]
            for number in (1, 2):
                post = page(hold + number + visit["visit"] / 3) | {"round": number}
                client.post("/round", json=visit | post)
    join(client)  # someone who left before the first round
    person = STUDY / user_of(code)
    assert recordings(STUDY).sessions.tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert recordings(person).sessions.tolist() == [0, 0, 1, 1, 2, 2]
    assert (
        recordings(person / "visit-2").samples["user", "session"].rows()
        == [(person.name, "visit-2")] * 2
    )
    assert cli("compare", STUDY, "free-text", "--format", "json").rows[0]["eer"] == 0


def test_neither_code_nor_address_nor_unknown_fields_are_stored(client, visit):
    post = visit | changed("browser", email="ann@example.org") | {"name": "ann@example.org"}
    assert client.post("/round", json=post).status_code == 200
    everything = repr(stored()).upper()
    for secret in (visit["code"], visit["code"].replace("-", ""), "127.0.0.1", "ANN@"):
        assert secret not in everything
    assert join(client, user_of(visit["code"])).keys() == {"error"}


def test_nothing_is_stored_without_consent(client):
    before, unknown = stored(), {"code": "0000-0000-0000-0000", "visit": 1}
    assert client.post("/visit", json={"consent": "no"}).status_code == 400
    assert client.post("/visit", json=unknown | {"consent": True}).status_code == 404
    assert client.post("/round", json=unknown | page()).status_code == 404
    assert stored() == before


def test_a_code_is_known_however_it_is_typed(client, visit):
    typed = visit["code"].lower().replace("-", " ").replace("0", "o").replace("1", "l")
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in visit["code"])
    for way in (typed, wide, visit["code"].replace("-", "–")):
        assert join(client, way) == visit


def test_a_code_resumes_a_recent_unfinished_visit_under_the_same_consent(monkeypatch):
    client, now = serving(rounds=2), time.time()
    visit = join(client)
    client.post("/round", json=visit | page())
    assert join(client, visit["code"]) == visit
    progress = client.post("/progress", json=visit).json
    assert (progress["saved"], progress["chosen"]) == (1, "food")
    assert progress["elapsed"] >= 4500  # the last step's time
    client.post("/round", json=visit | page() | {"round": 2})
    assert join(client, visit["code"])["visit"] == 2
    for minutes, number in ((29, 2), (33, 3)):
        monkeypatch.setattr(time, "time", lambda later=now + 60 * minutes: later)
        assert join(client, visit["code"])["visit"] == number
    Path("other.txt").write_text("Other words")
    assert join(serving(consent="other.txt"), visit["code"])["visit"] == 4


def test_a_second_visit_in_one_sitting_is_pointed_out_to_both_sides(monkeypatch):
    client, now, code = serving(rounds=1), time.time(), None
    for minutes, is_soon in ((0, False), (31, False), (60, True)):
        monkeypatch.setattr(time, "time", lambda later=now + 60 * minutes: later)
        code = (visit := join(client, code))["code"]
        assert client.post("/progress", json=visit).json["isSoon"] == is_soon
        client.post("/round", json=visit | page(hold=70 + minutes))
        notes = str(samehand.data.load(STUDY).notes)
        assert (f"Sessions of {user_of(code)} are under 30 minutes apart" in notes) == is_soon
        assert "not told apart" not in notes


def test_a_tab_left_open_adds_nothing_to_a_visit_that_another_has_followed(
    client, visit, monkeypatch
):
    client.post("/round", json=visit | page())
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    client.post("/round", json=join(client, visit["code"]) | page())
    before = stored()
    for path in ("/progress", "/round"):
        assert "a later one" in client.post(path, json=visit | page() | {"round": 2}).json["error"]
    assert stored() == before


def test_a_repeated_start_or_erasure_changes_nothing(client):
    start = {"consent": True, "token": "5a" * 16}
    visit, before = client.post("/visit", json=start).json, stored()
    assert (client.post("/visit", json=start).json, stored()) == (visit, before)
    assert client.post("/visit", json=start | {"token": "5b" * 16}).json != visit
    assert client.post("/visit", json=start | {"token": "5"}).status_code == 400
    assert [client.post("/erase", json=visit).status_code for _ in range(2)] == [200, 200]
    assert client.post("/erase", json={"code": "0" * 16}).status_code == 404
    assert client.post("/visit", json=start).status_code == 404
    assert not (STUDY / user_of(visit["code"])).exists()


def test_a_page_from_before_the_contents_changed_is_told_so(client, visit):
    post = visit | page() | {"consent": True, "edition": client.get("/study").json["edition"]}
    for path in ("/visit", "/progress", "/round"):
        assert serving(rounds=3).post(path, json=post).status_code == 409
        assert serving().post(path, json=post).status_code == 200


def test_a_phone_is_never_tried_against_a_desktop():
    client = serving(rounds=1)

    def take_part(*posts):
        code = None
        for post in posts:
            code = (visit := join(client, code))["code"]
            assert client.post("/round", json=visit | post).status_code == 200
        return user_of(code)

    take_part(*(page(70 + n) for n in range(3)))
    alone = take_part(*(phone_page(200 + n) for n in range(3)))
    with pytest.raises(InputError, match="needs two people"):
        samehand.compare(STUDY, "scaled-manhattan")
    take_part(*(page(90 + n) for n in range(3)))
    (notes,) = samehand.compare(STUDY, "scaled-manhattan")["notes"]
    assert f"too few others have their kinds of data: 1 person ({alone})" in notes


def test_a_study_of_0_1_0_takes_phones_beside_its_desktops():
    shutil.unpack_archive(Path(__file__).parents[2] / "released/study.zip")
    before, client = recordings(STUDY), serving()
    for post in (phone_page(slides=False), phone_page(pressure=0.3), page()):
        assert client.post("/round", json=join(client) | post).status_code == 200
    after = recordings(STUDY)
    assert after.samples.height == before.samples.height + 3
    assert after.samples["device"].drop_nulls().to_list() == ["phone"] * 2
    assert after.tables["pointer"].height == before.tables["pointer"].height + 32
    assert after.tables["touch"].height == 8 + 32


def test_a_retried_post_is_stored_once(client, visit):
    def post(content):
        return client.application.test_client().post("/round", json=visit | content).status_code

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(post, [page()] * 4)) == [200] * 4
    before = stored()
    assert post(page(hold=90)) == 409
    assert stored() == before
    assert recordings(STUDY).tables["keys"].height == 15


@pytest.mark.parametrize(
    "post",
    [
        *(page() | {"round": number} for number in (0, 11, "1", True, "../1")),
        *(page() | {name: None} for name in ("visit", "code", "events", "visits", "browser")),
        *(page() | {"events": rows} for rows in ([], [1], page()["events"] * 500)),
        *(changed("events", time=t) for t in (None, "5", float("nan"), 1e15, 10**400)),
        *(changed("events", event="keyup", key=k) for k in (5, "", "\0", "\ud800", "k" * 33)),
        changed("events", event=["mouseup"]),
        changed("events", x=1e9),
        changed("events", button=0),
        *(phone_page(finger=finger) for finger in (None, -1, 10, 0.5)),
        phone_page(pressure="hard"),
        phone_page(gap=0),
        page() | {"events": phone_page()["events"][:10]},  # with no pointing
        phone_page() | {"events": phone_page()["events"][10:]},  # with no keys
        changed("browser", device="watch"),
        changed("visits", page="elsewhere"),
        changed("browser", agent="a" * 501),
        changed("browser", width="wide"),
        page(hold=0),
        page(hold=0.08),
        page(hold=9000, text="a"),
        page(text=""),
        page(step=0),
        page(step=60_000, count=5),  # too few for the reader to mind, until there are more
        page() | {"visits": [{"time": 0, "page": "copy"}] * 4},
    ],
)
def test_a_malformed_post_is_refused_whole(client, visit, post):
    before = stored()
    response = client.post("/round", data=json.dumps(visit | post), mimetype="application/json")
    assert response.status_code == 400
    assert ".draft" not in response.json["error"]
    assert stored() == before


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b"\xff", 400),
        (b"[" * 10**5, 400),
        (b" " * MAX_POST_BYTES * 2, 413),
    ],
    ids=["cut", "list", "binary", "deep", "large"],
)
def test_a_body_that_is_no_page_is_refused(client, body, status):
    response = client.post("/round", data=body, mimetype="application/json")
    assert (response.status_code, list(response.json)) == (status, ["error"])


def test_whatever_is_accepted_leaves_the_folder_readable(client):
    rng, accepted = random.Random(0), 0
    for _ in range(4):
        visit = join(client)
        for number in range(1, 11):
            post = page(rng.choice([0.5, 1, 80, 4000]), rng.choice([0.3, 1, 16, 4000]))
            post["events"] = rng.choices(post["events"], k=rng.choice([10, 60]))
            post["browser"]["agent"] = rng.choice(["1", "NA", '":NaN,', " ", "\u2028"])
            response = client.post("/round", json=visit | post | {"round": number})
            assert response.status_code in (200, 400)
            accepted += response.status_code == 200
    assert recordings(STUDY).samples.height == accepted > 5


def test_a_full_study_takes_no_more(client, visit, monkeypatch):
    monkeypatch.setattr(folder, "MAX_BYTES", folder.LEAST_FILE_BYTES)
    assert "full" in client.post("/round", json=visit | page()).json["error"]
    with pytest.raises(folder.Conflict):
        Folder(STUDY).begin(None, "")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "https://study.example", "Sec-Fetch-Site": "same-origin"}, 200),  # a proxy
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_only_the_page_itself_may_post(client, headers, status):
    headers = {"Content-Type": "application/json"} | headers
    assert client.post("/visit", data='{"consent": true}', headers=headers).status_code == status
    assert len(list(STUDY.glob("p-*"))) == (status == 200)


def test_recordings_are_not_served(client, visit):
    client.post("/round", json=visit | page())
    file = next(STUDY.rglob("events.jsonl"))
    outside = os.path.relpath(file, Path(verb.__file__).with_name("static"))
    for path in (file, file.relative_to(STUDY), f"static/{outside}", "pictures/12", "round"):
        assert client.get(f"/{path}").status_code in (404, 405)


def test_a_failed_write_is_not_acknowledged_and_leaves_no_half_page(client, visit, monkeypatch):
    def fail(descriptor):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert client.post("/round", json=visit | page()).status_code == 500
    assert not list(STUDY.rglob("*.jsonl"))
    assert client.post("/round", json=visit | page()).status_code == 200


def test_an_acknowledged_page_survives_a_kill(serve):
    def post(path, content):
        body, headers = json.dumps(content).encode(), {"Content-Type": "application/json"}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(urllib.request.Request(server.url + path, body, headers)) as response:
            return json.load(response)

    server = serve()
    visit = post("visit", {"consent": True})
    post("round", visit | page())
    assert server.crash() == ""  # and it logged nothing
    (STUDY / ".draft").mkdir()
    (STUDY / ".draft/events.jsonl").write_text('{"user": "half a pa')
    assert recordings(STUDY).samples.height == 1
    server = serve()
    assert not (STUDY / ".draft").exists()
    for number in (1, 2):
        post("round", visit | page() | {"round": number})
    assert recordings(STUDY).samples.height == 2


def test_the_operator_erases_one_participant(client, visit, cli):
    other = join(client)
    client.post("/round", json=other | page())
    before = stored()
    client.post("/round", json=visit | page())
    user, result = user_of(visit["code"]), cli("collect", STUDY, "--erase", visit["code"])
    assert result.code == 0
    assert user in result.err
    kept = {path: data for path, data in before.items() if user not in path.parts}
    assert stored() == kept | {Path(STUDY, f"ERASED-1-{user}"): b""}
    assert client.post("/round", json=visit | page()).status_code == 404
    assert cli("collect", STUDY, "--erase", visit["code"]).code == 2


def test_the_operators_own_contents():
    for name in ("own/Cats & dogs/a.PNG", "own/Cats & dogs/notes.csv", "own/ships/b.svg"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    Path("texts.txt").write_bytes("\ufeffÅ  one\r\n\r\ntwo\r\n".encode())
    contents = Contents.of(1, None, "texts.txt", "own")
    client = application(Folder.create(STUDY), contents, None).test_client()
    study = client.get("/study").json
    assert study["texts"] == ["Å one", "two"]
    assert study["categories"] == [
        {"name": "Cats & dogs", "pictures": ["pictures/0"]},
        {"name": "ships", "pictures": ["pictures/1"]},
    ]
    with client.get("/pictures/1") as picture:
        assert picture.text == "own/ships/b.svg"
        assert "sandbox" in picture.headers["Content-Security-Policy"]
    Path("own/ships/b.svg").write_text("another picture under the same name")
    assert Contents.of(1, None, "texts.txt", "own").edition != study["edition"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("study --texts absent.txt", "absent.txt"),
        ("study --texts empty.txt", "is empty"),
        ("study --consent latin.txt", "UTF-8"),
        ("study --pictures .", "subfolders"),
        ("study --rounds 0", "between"),
        ("study --port 70000", "between"),
        ("study --erase 0000-0000-0000-0000", "not a folder made"),
        ("later --port 0", "A later samehand"),
    ],
)
def test_bad_input_is_named(cli, words, cause):
    Path("empty.txt").write_text("\n")
    Path("latin.txt").write_bytes("é".encode("latin-1"))
    Path("later").mkdir()
    Path("later/FORMAT").write_text("samehand study 2")
    result = cli("collect", *words.split())
    assert result.code == 2
    assert cause in " ".join(result.err.split())
    assert not STUDY.exists()


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("collect", STUDY, "--port", taken.getsockname()[1])
    assert result.code == 2
    assert "already in use" in result.err


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(verb, "find_spec", lambda name: None)
    assert "[collect]" in cli("collect", STUDY).err


def test_a_full_disk_changes_nothing_and_the_round_can_be_sent_again(
    client, visit, full_disk, caplog
):
    before = stored()
    with full_disk():
        assert client.post("/round", json=visit | page()).status_code == 507
        assert client.post("/visit", json={"consent": True}).status_code == 507
        with pytest.raises(OSError, match=r"Nothing was changed.*FORMAT"):
            Folder.create(Path("other"))
    assert stored() == before and not Path("other").exists()
    assert "study: File too large. Nothing was changed" in caplog.text
    assert client.post("/round", json=visit | page()).status_code == 200
