/** Where things are in the container that does the jobs. */
export const IN_CONTAINER = {
  /** Node, git, bubblewrap and the like, from conda-forge. They run on any system with glibc. */
  toolkit: "/repotrial/toolkit",
  package: "/repotrial/package",
  /** Links to the agent programs in use. */
  agents: "/repotrial/agents",
  /** The files of the project's own image, if it has one. */
  projectImage: "/repotrial/project-image",
  /** A volume. */
  cache: "/repotrial/cache",
};

/** The hidden command that the container runs. */
export const CONTAINER_COMMAND = "serve-container";

/** Every certificate authority that the image trusts, the user's own among them. */
export const CERTIFICATE_BUNDLE = "/etc/ssl/certs/ca-certificates.crt";
/** The variables by which a user names further authorities, and by which programs are pointed to them. */
export const CERTIFICATE_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "CONDA_SSL_VERIFY",
];
