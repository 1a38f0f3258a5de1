#!/bin/sh
# Starts an executor from the variables that the driver sets. The pyspark package lacks the script of Spark's own image.
jars=$(python -c 'import importlib.util as u; print(u.find_spec("pyspark").submodule_search_locations[0])')/jars
exec java $(env | sed -n 's/^SPARK_JAVA_OPT_[0-9]*=//p') -XX:TieredStopAtLevel=1 \
    "-Xms$SPARK_EXECUTOR_MEMORY" "-Xmx$SPARK_EXECUTOR_MEMORY" -cp "$jars/*" \
    org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend \
    --driver-url "$SPARK_DRIVER_URL" --executor-id "$SPARK_EXECUTOR_ID" --cores "$SPARK_EXECUTOR_CORES" \
    --app-id "$SPARK_APPLICATION_ID" --hostname "$SPARK_EXECUTOR_POD_IP" \
    --resourceProfileId "$SPARK_RESOURCE_PROFILE_ID" --podName "$SPARK_EXECUTOR_POD_NAME"
