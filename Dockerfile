# One image for the operator, the node agent and the chart's hooks.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /src
COPY operator/requirements.txt ./
RUN python -m venv --without-pip /opt/venv \
    && pip --python /opt/venv install --no-compile --no-deps --only-binary=:all: --requirement requirements.txt
COPY pyproject.toml README.md ./
COPY operator/memoryaware operator/memoryaware
RUN pip --python /opt/venv install --no-compile --no-deps . && pip --python /opt/venv check

FROM ${BASE}
LABEL org.opencontainers.image.title="memory-aware-jobs"
COPY --from=build /opt/venv /opt/venv
# kopf asks for the name of its user, who has no entry in /etc/passwd.
ENV PATH=/opt/venv/bin:$PATH PYTHONUNBUFFERED=1 USER=memoryaware
# A read-only root cannot cache bytecode, so do it now, by importing: most of the Kubernetes client is never used.
RUN python -c "import memoryaware, pkgutil; from kubernetes.aio.client import ApiClient; \
[__import__(each.name) for each in pkgutil.walk_packages(memoryaware.__path__, 'memoryaware.') if '__' not in each.name]"
USER 65532:65532
ENTRYPOINT ["memoryaware-operator"]
