# The GitHub App, with its language model inside. See docs/app.md.
#   docker build -t docverb .                       for a CPU
#   docker build -t docverb:cuda --target cuda .    for an NVIDIA GPU

# A Debian image with the Python that the lock files were made for.
ARG BASE=python:3.11-slim

FROM ${BASE} AS system
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home docverb \
    && install --directory --owner docverb --mode 700 /var/lib/docverb /var/cache/docverb
ENV PATH=/opt/docverb/bin:$PATH \
    DOCVERB_CACHE=/var/cache/docverb \
    XDG_STATE_HOME=/var/lib

FROM system AS build
ENV PIP_NO_CACHE_DIR=1
COPY . /source
# As constraints, the lock files choose the tested versions and install nothing themselves.
RUN python3 -m venv /opt/docverb && pip install --constraint /source/requirements/dev.txt "/source[server]"
RUN python -c "from bot.model_loading import conversion; conversion.get_converted_model_directory()"

FROM build AS build-cuda
# PyPI's torch brings the CUDA libraries, and the host brings the driver.
RUN pip install --constraint /source/requirements/gpu.txt "/source[gpu]" \
    && python -c "import shutil; from bot.model_loading import conversion; shutil.copytree(conversion.get_base_model_directory(), '/opt/base-model')"

FROM system AS runtime
USER 10001
WORKDIR /home/docverb
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-I", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz', timeout=8)"]
# tini collects the processes that git leaves behind.
ENTRYPOINT ["tini", "--", "docverb"]
CMD ["serve", "--bind", "0.0.0.0:8000"]

FROM runtime AS cuda
COPY --from=build-cuda /opt /opt
COPY --from=build-cuda --chown=10001:10001 /var/cache/docverb /var/cache/docverb
ENV DOCVERB_BASE_MODEL=/opt/base-model \
    DOCVERB_DEVICE=cuda \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

# Last, so that it is the default.
FROM runtime AS cpu
COPY --from=build /opt/docverb /opt/docverb
COPY --from=build --chown=10001:10001 /var/cache/docverb /var/cache/docverb
