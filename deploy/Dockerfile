# From the root of the checkout: docker build -f deploy/Dockerfile -t chainsieve .
FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/chainsieve && /opt/chainsieve/bin/pip install --no-cache-dir ".[postgres]"

FROM python:3.12-slim
COPY --from=build /opt/chainsieve /opt/chainsieve
RUN useradd --uid 10001 --create-home --home-dir /data chainsieve
USER 10001
WORKDIR /data
ENV PATH=/opt/chainsieve/bin:$PATH CHAINSIEVE_HOME=/data NUMBA_CACHE_DIR=/data/.cache/numba
VOLUME /data
EXPOSE 8645
HEALTHCHECK --start-period=120s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8645, timeout=5); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["chainsieve"]
CMD ["serve", "--host", "0.0.0.0"]
