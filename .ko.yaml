# ko's default base image applies: static, with CA certificates, and not root.
defaultFlags:
  - -trimpath
defaultLdflags:
  - -s -w
# KO_DEFAULTPLATFORMS, or --platform, builds for fewer.
defaultPlatforms:
  - linux/amd64
  - linux/arm64
