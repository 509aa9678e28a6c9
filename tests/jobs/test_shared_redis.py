import asyncio
import runpy
from concurrent.futures import ThreadPoolExecutor

from channels_redis.pubsub import RedisPubSubChannelLayer

from analytics.jobs import events
from surveil_site import settings


def test_two_sites_on_one_redis_get_only_their_own_pictures(redis, tmp_path, monkeypatch):
    def layer(site):
        monkeypatch.setenv("REDIS_URL", redis.url)
        monkeypatch.setenv("SURVEIL_DATA_DIR", str(tmp_path / site))
        config = runpy.run_path(settings.__file__)["CHANNEL_LAYERS"]["default"]["CONFIG"]
        return RedisPubSubChannelLayer(**config)

    async def first_received(web, workers):
        channel, group = await web.new_channel(), events.pictures_group(1)
        await web.group_add(group, channel)
        receiving = asyncio.create_task(web.receive(channel))
        while not receiving.done():
            for name, worker in workers.items():
                await worker.group_send(group, {"from": name})
            await asyncio.sleep(0.3)
        for each in (web, *workers.values()):
            await each.flush()
        return receiving.result()

    workers = {"other": layer("other"), "own": layer("own")}
    with ThreadPoolExecutor() as pool:  # Playwright may have a loop running in this thread
        assert pool.submit(asyncio.run, first_received(layer("own"), workers)).result() == {"from": "own"}
