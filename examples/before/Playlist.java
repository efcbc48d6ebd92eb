public class Playlist {
    public static final int MAX_TRACKS = 100;

    private final List<Track> tracks = new ArrayList<>();

    /** Adds a track to the playlist. */
    public void addTrack(Track track) {
        tracks.add(track);
    }

    /**
     * Skips ahead by {@code count} tracks.
     *
     * @param count how far to skip
     */
    public void skip(int count) {
        position += count;
    }
}
