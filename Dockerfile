FROM python:3.11-slim AS build
RUN python -m venv /opt/surveil
COPY . /source
RUN /opt/surveil/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home surveil && install -d -o surveil -g surveil -m 700 /data
COPY --from=build /opt/surveil /opt/surveil
ENV PATH=/opt/surveil/bin:$PATH PYTHONUNBUFFERED=1 SURVEIL_DATA_DIR=/data NUMBA_CACHE_DIR=/home/surveil/kernels
USER 1000:1000
# Compiled now, so that a new worker takes its cameras at once.
RUN python -c "from analytics.analysis.jit_warmup import load_kernels; load_kernels()"
VOLUME /data
EXPOSE 8000
CMD ["surveil", "serve", "--host", "0.0.0.0"]
