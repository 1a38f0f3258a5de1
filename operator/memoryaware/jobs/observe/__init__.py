"""What has become of a job's pods. These steps decide nothing, and return frozen values."""
