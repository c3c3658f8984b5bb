import zipfile

import pytest

import hypertraj as ht

CSV_BY_LAYOUT = {
    "monthly": '"Year","Month","DayofMonth","FlightDate","OriginAirportID","Origin","OriginCityName","Dest","Cancelled",\n'
    '2021,7,1,2021-07-01,1,"ATL","Atlanta, GA","DAY",0.00,\n2021,7,2,2021-07-02,1,"ATL","Atlanta, GA","BOS",1.00,\n'
    '2021,7,2,2021-07-02,2,"DAY","Dayton, OH","BOS",0.00,\n',
    "picked": 'FL_DATE,ORIGIN,ORIGIN_CITY_NAME,DEST,CANCELLED,\n7/1/2021 12:00:00 AM,ATL,"Atlanta, GA",DAY,0\n'
    '7/2/2021 12:00:00 AM,ATL,"Atlanta, GA",BOS,1\n7/2/2021 12:00:00 AM,DAY,"Dayton, OH",BOS,0\n',
    "ids": "FL_DATE,ORIGIN_AIRPORT_ID,DEST_AIRPORT_ID,CANCELLED\n2021-07-01,ATL,DAY,0\n2021-07-02,ATL,BOS,1\n2021-07-02,DAY,BOS,0\n",
    "expo": "Year,Month,DayofMonth,DepTime,TailNum,Origin,Dest,Cancelled\n2021,7,1,741,N\xe4,ATL,DAY,0\n"
    "2021,7,2,NA,NA,ATL,BOS,1\n2021,7,2,900,NA,DAY,BOS,0\n",
}


@pytest.mark.parametrize("layout", CSV_BY_LAYOUT)
def test_bts_reads_each_layout_without_cancelled_flights(layout, tmp_path, get_dated_links):
    for archive_name in ("july.zip", "july again.zip"):
        with zipfile.ZipFile(tmp_path / archive_name, "w") as archive:
            archive.writestr("On_Time.csv", CSV_BY_LAYOUT[layout].encode("latin-1"))
            archive.writestr("readme.html", "<html>")
            archive.writestr("Documentation.csv", "SYS_FIELD_NAME,FIELD_DESC\nORIGIN,From\n")
            archive.writestr("Term.csv", "TERM,DEFINITION\nMile,A statute mile\n")
    net = ht.read_temporal(tmp_path)
    assert get_dated_links(net) == {("2021-07-01", "ATL", "DAY"), ("2021-07-02", "BOS", "DAY")}
    assert net.attrs["not_read"] == "2 cancelled flights"


def test_bts_rejects_missing_airport(tmp_path):
    (tmp_path / "2021.csv").write_text(
        CSV_BY_LAYOUT["expo"] + "2021,7,3,900,NA,NA,BOS,0\n", encoding="utf-8"
    )
    with pytest.raises(ValueError, match="line 5: an airport is missing"):
        ht.read_temporal(tmp_path / "2021.csv")
