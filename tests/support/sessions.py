"""Functions for child processes, which must not import Django."""

from dataclasses import replace

from analytics.analysis.files.process import FileSession
from analytics.video.files import VideoFile


def analyse_some(frames, config, file):
    """Like `process.analyse`, but it pauses after so many frames."""
    with VideoFile(file.path) as video:
        session = FileSession(config, file, video)
        every = session.frames

        def some():
            for count, frame in enumerate(every(), 1):
                yield frame
                if count == frames:
                    session.control = replace(session.control, stop=True)

        session.frames = some
        yield from session.run()
