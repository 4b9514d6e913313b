<?xml version="1.0" encoding="utf-8"?>
<!-- Describe your servers below. Then run, as root:
         myhub check -connect
         service myhub reload
     /usr/share/doc/myhub/configuration.md lists every setting. -->
<myhub>
    <!-- For other machines, write 0.0.0.0:8520, widen each user's ip, and restart the service. -->
    <serveListen>127.0.0.1:8520</serveListen>

    <logPath>/usr/local/myhub/logs</logPath>
    <logLevel>warn</logLevel>

    <!-- The accounts that clients log in with. This password was made for this machine. -->
    <users>
        <user name="app" password="@PASSWORD@" db="shop" ip="localhost"/>
    </users>

    <!-- An example with one table in four parts. Give it your server and the hub's account there,
         and remove the comment marks around it. operations.md has the account's grants. -->
    <!--
    <node>
        <hosts>
            <host type="write" name="host_1" address="127.0.0.1:3306" user="myhub" password=""/>
        </hosts>
        <dataBases>
            <dataBase name="shop_main" host="host_1"/>
            <dataBase name="shop_1" host="host_1"/>
            <dataBase name="shop_2" host="host_1"/>
        </dataBases>
    </node>
    <schema>
        <dataBase name="shop" proxyDataBase="shop_main">
            <table name="customers" ruleKey="id" rule="four_ways"
                   createSql="CREATE TABLE customers (id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(100))"/>
        </dataBase>
    </schema>
    <rules>
        <rule name="four_ways" ruleType="hash" maxLen="4">
            <shard nodeDataBase="shop_1" between="0-2"/>
            <shard nodeDataBase="shop_2" between="2-4"/>
        </rule>
    </rules>
    -->
</myhub>
