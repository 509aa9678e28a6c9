import av
import numpy as np
import pytest

from analytics.simulation import Route, Scene, walker


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    """For each of two cameras, three different files of 4 s, with someone in view from the start."""
    folder = tmp_path_factory.mktemp("views")

    def write(camera, part):
        actor = walker(Route.across(0.8, t=-1.5 * (part + 1), speed=0.1), seed=part)
        turned = [lambda picture, t: np.ascontiguousarray(picture[::-1, ::-1])] * camera
        return Scene([actor], turned, seconds=4, rate=10).write(folder / f"{camera} part {part}.mp4")

    return [[write(camera, part) for part in range(3)] for camera in range(2)]


@pytest.fixture(params=["numbered", "exported"])
def piled_folder(request, tmp_path, views):
    """One camera's three files, which seem to start a second apart."""
    (folder := tmp_path / "2024-10-05").mkdir()
    for number, path in enumerate(views[0], 1):
        name = f"MOV00000{number}.mp4" if request.param == "numbered" else f"part {number}.mp4"
        with av.open(path) as source, av.open(folder / name, "w") as copy:
            if request.param == "exported":
                copy.metadata["creation_time"] = f"2024-10-05T09:00:0{number}Z"
            stream = copy.add_stream_from_template(source.streams.video[0])
            for packet in filter(lambda it: it.size, source.demux()):
                packet.stream = stream
                copy.mux(packet)
    return folder
