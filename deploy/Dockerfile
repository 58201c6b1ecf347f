ARG BASE=python:3.11-slim
FROM $BASE

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY shared shared
COPY services services
COPY workers workers
# bd, which the bridge runs, calls git.
RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*
RUN pip install --no-cache-dir -c constraints.txt '.[postgres,policies,otel]' \
    && useradd --system --uid 10001 --no-create-home decide

USER 10001
WORKDIR /
ENV HOME=/tmp DECIDE_HOME=/tmp/decide
EXPOSE 7420
CMD ["decide", "serve", "--host", "0.0.0.0"]
