FROM python:3.11-slim
# Empty for a light image, `torch` for a GPU, or `people` for that and the person detector.
ARG EXTRA=""
COPY pyproject.toml README.md LICENSE /source/
COPY cropping /source/cropping
COPY studysite /source/studysite
COPY templates /source/templates
COPY static /source/static
COPY fixtures /source/fixtures
RUN pip install --no-cache-dir "/source${EXTRA:+[$EXTRA]}" \
    && useradd --create-home cropstudy \
    && install --directory --owner cropstudy /data
USER cropstudy
ENV CROPSTUDY_DATA=/data
ENTRYPOINT ["cropstudy"]
