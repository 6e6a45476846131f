-- Queries of the same kinds as ClickBench's, one to a line.

-- Whole-table aggregates.
SELECT count(*) AS hits FROM hits;
SELECT count(*) AS paid FROM hits WHERE AdvEngineID > 0;
SELECT avg(ResolutionHeight), sum(IsMobile), max(Age) FROM hits;
SELECT avg(FUniqID) FROM hits;
SELECT count(DISTINCT ClientIP) FROM hits;
SELECT count(DISTINCT Title) FROM hits;
SELECT min(EventTime), max(EventTime), max(EventDate) FROM hits;
SELECT sum(FetchTiming), sum(FetchTiming + 5), sum(FetchTiming - 7), sum(2 * FetchTiming), sum(FetchTiming + DNSTiming), sum(FetchTiming + 100) FROM hits;

-- Few groups.
SELECT SearchEngineID, count(*) AS n FROM hits WHERE SearchEngineID > 0 GROUP BY SearchEngineID ORDER BY n DESC;
SELECT OS, count(DISTINCT UserID) AS people FROM hits GROUP BY OS ORDER BY people DESC LIMIT 15;
SELECT RegionID, count(*) AS n, sum(IsLink), avg(WindowClientWidth), count(DISTINCT ClientIP) FROM hits GROUP BY RegionID ORDER BY n DESC LIMIT 20;
SELECT MobilePhoneModel, UserAgent, count(DISTINCT ClientIP) AS addresses FROM hits WHERE MobilePhoneModel <> '' GROUP BY MobilePhoneModel, UserAgent ORDER BY addresses DESC LIMIT 12;

-- Many groups.
SELECT SearchPhrase, count(DISTINCT RegionID) AS regions FROM hits WHERE SearchPhrase <> '' GROUP BY SearchPhrase ORDER BY regions DESC LIMIT 20;
SELECT IsMobile, SearchPhrase, count(*) AS n FROM hits WHERE SearchPhrase <> '' GROUP BY IsMobile, SearchPhrase ORDER BY n DESC LIMIT 5;
SELECT FUniqID, count(*) AS n FROM hits GROUP BY FUniqID ORDER BY n DESC LIMIT 20;
SELECT ClientIP, SearchPhrase, sum(IsRefresh) FROM hits GROUP BY ClientIP, SearchPhrase LIMIT 7;
SELECT UserID, extract(hour FROM EventTime) AS h, MobilePhoneModel, count(*) AS n FROM hits GROUP BY UserID, h, MobilePhoneModel ORDER BY n DESC LIMIT 20;
SELECT HID, RegionID, count(*) AS n, sum(IsLink), avg(ResolutionHeight) FROM hits GROUP BY HID, RegionID ORDER BY n DESC LIMIT 5;
SELECT Referer, count(*) AS n FROM hits GROUP BY Referer ORDER BY n DESC LIMIT 20;
SELECT RemoteIP, RemoteIP - 10, 'remote' AS kind, count(*) AS n FROM hits GROUP BY RemoteIP, RemoteIP - 10, kind ORDER BY n DESC LIMIT 20;

-- Needles, patterns and the first few rows.
SELECT EventTime, CounterID FROM hits WHERE UserID = 435090932899640449;
SELECT count(*), count(DISTINCT CounterID) FROM hits WHERE Title LIKE '%Google%';
SELECT RegionID, min(Title), max(URL), count(*) AS n FROM hits WHERE URL LIKE '%google%' AND Referer NOT LIKE '%.org/%' GROUP BY RegionID ORDER BY n DESC LIMIT 15;
SELECT * FROM hits WHERE Title LIKE '%Google%' ORDER BY EventTime DESC LIMIT 5;
SELECT Title FROM hits WHERE MobilePhoneModel <> '' ORDER BY EventTime LIMIT 20;
SELECT Title FROM hits WHERE Title <> '' ORDER BY Title DESC LIMIT 20;
SELECT Referer FROM hits WHERE Referer <> '' ORDER BY EventTime DESC, Referer LIMIT 20;

-- Functions of text.
SELECT RegionID, avg(strlen(Title)) AS bytes, count(*) AS n FROM hits WHERE Title <> '' GROUP BY RegionID HAVING count(*) > 500 ORDER BY bytes DESC LIMIT 20;
SELECT regexp_replace(URL, '^[a-z]+://([^/?]+).*$', '\1') AS host, avg(strlen(URL)) AS bytes, max(URL) AS greatest_url FROM hits WHERE URL <> '' GROUP BY host HAVING count(*) > 500 ORDER BY bytes DESC LIMIT 20;

-- One site's dashboard.
SELECT Referer, count(*) AS n FROM hits WHERE CounterID = 62 AND EventDate >= '2013-07-10' AND EventDate <= '2013-07-20' AND IsLink = 0 AND Referer <> '' GROUP BY Referer ORDER BY n DESC LIMIT 20;
SELECT TraficSourceID, CASE WHEN SearchPhrase = '' THEN Referer ELSE SearchPhrase END AS origin, Title, count(*) AS n FROM hits WHERE CounterID = 62 AND DontCountHits = 0 GROUP BY TraficSourceID, origin, Title ORDER BY n DESC LIMIT 20 OFFSET 100;
SELECT RegionID, EventDate, count(*) AS n FROM hits WHERE CounterID = 62 AND TraficSourceID IN (-1, 1, 5) AND RefererHash = 3594120000172545465 GROUP BY RegionID, EventDate ORDER BY n DESC LIMIT 20 OFFSET 5;
SELECT ResolutionWidth, ResolutionHeight, count(*) AS n FROM hits WHERE CounterID = 62 AND IsDownload = 0 AND URLHash = 2868770270353813622 GROUP BY ResolutionWidth, ResolutionHeight ORDER BY n DESC LIMIT 20 OFFSET 5;
SELECT date_trunc('hour', EventTime) AS h, count(*), count(DISTINCT UserID) FROM hits WHERE CounterID = 62 AND EventDate >= '2013-07-15' AND EventDate <= '2013-07-16' GROUP BY date_trunc('hour', EventTime) ORDER BY h LIMIT 12 OFFSET 6;
