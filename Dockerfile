FROM python:3.14-slim
# Only the package's sources enter the image. A corpus or backup in the clone must never reach a layer.
COPY pyproject.toml constraints.txt README.md /source/
COPY annotations /source/annotations
COPY clinreview /source/clinreview
COPY lexicon /source/lexicon
COPY nlp_engine /source/nlp_engine
COPY static /source/static
COPY templates /source/templates
ARG ENCODERS=""
RUN pip install --no-cache-dir -c /source/constraints.txt "/source${ENCODERS:+[transformer]}" \
    && rm -r /source \
    && useradd --create-home clinreview \
    && install -d -o clinreview -m 700 /data
USER clinreview
WORKDIR /home/clinreview
ENV CLINREVIEW_HOME=/data XDG_CACHE_HOME=/data/cache
CMD ["gunicorn", "clinreview.wsgi", "--bind", "0.0.0.0:8000"]
