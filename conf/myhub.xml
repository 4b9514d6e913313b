<?xml version="1.0" encoding="utf-8"?>
<!-- A shop on one local server. docs/configuration.md lists every setting,
     and `myhub check` prints the sub-tables that this file describes. -->
<myhub>
    <serveListen>127.0.0.1:8520</serveListen>

    <logPath>logs</logPath>
    <!-- debug, info, warn or error -->
    <logLevel>warn</logLevel>

    <!-- The accounts that clients log in with. Change the passwords before listening beyond loopback. -->
    <users>
        <user name="app" password="app" db="shop" ip="localhost"/>
        <user name="reports" password="reports" db="shop" ip="localhost" readOnly="true"/>
    </users>

    <node>
        <!-- The MySQL or MariaDB servers, and the hub's account on each. -->
        <hosts>
            <host type="write" name="host_1" address="127.0.0.1:3306" user="myhub" password="myhub">
                <!-- Replicas go inside their primary:
                <host type="read" name="host_1_replica" address="127.0.0.1:3307" weight="1"/>
                -->
            </host>
        </hosts>
        <!-- The real databases, which the hub creates. Spread them over more hosts to scale out. -->
        <dataBases>
            <dataBase name="shop_main" host="host_1"/>
            <dataBase name="shop_1" host="host_1" maxOpenConns="32" maxIdleConns="8"/>
            <dataBase name="shop_2" host="host_1" maxOpenConns="32" maxIdleConns="8"/>
        </dataBases>
    </node>

    <!-- The databases that clients see. Tables not listed here are kept whole in proxyDataBase. -->
    <schema>
        <dataBase name="shop" proxyDataBase="shop_main" blacklistSql="blacklist.sql">
            <table name="customers" ruleKey="id" rule="eight_ways" createSql="customers.sql"/>
            <table name="invoices" ruleKey="id" rule="by_million" createSql="invoices.sql"/>
            <table name="visits" ruleKey="visited_at" rule="by_month" createSql="visits.sql"/>
        </dataBase>
    </schema>

    <!-- How keys map to sub-tables: see docs/rules.md. The end of a `between` is excluded. -->
    <rules>
        <!-- The key modulo 8 picks one of customers_0000 to customers_0007. -->
        <rule name="eight_ways" ruleType="hash" format="%04d" maxLen="8">
            <shard nodeDataBase="shop_1" between="0-4"/>
            <shard nodeDataBase="shop_2" between="4-8"/>
        </rule>
        <!-- A million keys each in invoices_0000 to invoices_0003. Append a shard for more. -->
        <rule name="by_million" ruleType="range" format="%04d">
            <shard nodeDataBase="shop_1" rowLimit="1000000" between="0-2"/>
            <shard nodeDataBase="shop_2" rowLimit="1000000" between="2-4"/>
        </rule>
        <!-- A month each, from visits_202601 on. The last shard has no end, so it grows with the calendar. -->
        <rule name="by_month" ruleType="date" format="ym">
            <shard nodeDataBase="shop_1" rowLimit="1m" between="202601-202607"/>
            <shard nodeDataBase="shop_2" rowLimit="1m" between="202607-"/>
        </rule>
    </rules>
</myhub>
