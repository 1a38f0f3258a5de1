# On a tag such as v0.3.0: publish the image, and the files of `make dist`. This workflow has not run yet.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3

      - name: Name the version and the registry
        run: |
          {
            echo "VERSION=${GITHUB_REF_NAME#v}"
            echo "REGISTRY=ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          } >> "$GITHUB_ENV"

      # Before anything is pushed, since it refuses a tag that is not the code's version.
      - name: Build the release's files
        run: |
          make dist TAG="$VERSION" IMAGE="$REGISTRY/memory-aware-jobs" \
            URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"

      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Publish the image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ${{ env.REGISTRY }}/memory-aware-jobs:${{ env.VERSION }}
          labels: |
            org.opencontainers.image.source=${{ github.server_url }}/${{ github.repository }}
            org.opencontainers.image.revision=${{ github.sha }}
            org.opencontainers.image.version=${{ env.VERSION }}

      - name: Publish the chart
        env:
          TOKEN: ${{ github.token }}
        run: |
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm push "dist/memory-aware-jobs-$VERSION.tgz" "oci://$REGISTRY/charts"

      - name: Publish the files with a GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*.whl dist/*.tgz dist/*.tar.gz dist/*.yaml
