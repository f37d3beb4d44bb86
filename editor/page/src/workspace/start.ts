// Connects to the server, opens a graph, and keeps up with the disk.
import { api } from "../server/api";
import { messageOf } from "../ui/notices";
import { keepChecking } from "./checking";
import { load, lookAtDisk } from "./disk";
import { open } from "./navigation";
import { recover } from "./recovery";
import { allPaths, useWorkspace, workspace } from "./store";

const DISK_POLL_MS = 1000;

async function watchDisk(): Promise<void> {
  const offline = await lookAtDisk().then(() => undefined, messageOf);
  if (offline !== workspace().offline) useWorkspace.setState({ offline });
  setTimeout(() => void watchDisk(), DISK_POLL_MS);
}

export async function start(): Promise<void> {
  keepChecking();
  try {
    const [catalog] = await Promise.all([api.catalog(), lookAtDisk()]);
    useWorkspace.setState({ catalog });
  } catch (error) {
    return useWorkspace.setState({
      offline: `${messageOf(error)}. Open the address that flowedit printed, with its token`,
    });
  }
  const trail = recover();
  void watchDisk();
  const paths = allPaths(workspace());
  if (trail.length > 0 && trail.every(({ path }) => paths.includes(path))) {
    await Promise.all(trail.map(({ path }) => load(path)));
    useWorkspace.setState({ trail });
  } else if (paths[0]) {
    await open(paths[0]);
  }
}
