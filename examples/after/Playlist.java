public class Playlist {
    public static final int MAX_TRACKS = 500;

    private final List<Track> tracks = new ArrayList<>();

    /** Adds a track to the playlist. */
    public void addTrack(Track track) {
        tracks.add(track);
    }

    /** Adds a track to the playlist. */
    public void removeTrack(Track track) {
        tracks.remove(track);
    }

    /**
     * Skips ahead by {@code count} tracks.
     *
     * @param count how far to skip
     */
    public void skip(int steps) {
        position += steps;
    }

    public int totalDuration() {
        int total = 0;
        for (Track track : tracks) {
            total += track.duration();
        }
        return total;
    }
}
